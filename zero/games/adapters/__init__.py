"""Games that zero did not write: users' classes in JAX or Python, pgx, OpenSpiel and Gymnasium."""
