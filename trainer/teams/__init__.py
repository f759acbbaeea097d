"""Several learners in the same games, as in `--algo ppo+dqn`. Each has a run of its own."""
