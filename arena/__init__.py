"""Matches between players, and the ratings that follow from them. The arena never sees a learner."""
