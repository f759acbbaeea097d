"""Gumbel search: the trees, and the policies that use them on true rules and on a learned model."""
