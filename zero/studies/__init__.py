"""Questions that take several runs. A sweep says which settings are best, and `balance` which rules are fairest."""
