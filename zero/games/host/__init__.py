"""Rules that run outside JAX, in worker processes: ordinary Python classes, OpenSpiel and Gymnasium."""
