"""The one training loop, and what learners share."""
