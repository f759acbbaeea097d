"""Keeping a run safe: checkpoints, resume states, and the lock and heartbeat of the process that trains it."""
