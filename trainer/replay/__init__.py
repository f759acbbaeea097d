"""What updates learn from: replay buffers for off-policy learners, and rollouts for on-policy ones."""
