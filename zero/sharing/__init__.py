"""Handing an agent to someone else."""
