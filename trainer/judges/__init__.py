"""Learning a reward from a judge's preferences between clips (Christiano et al., 2017)."""
