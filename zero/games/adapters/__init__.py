"""Games that zero did not write: users' classes in JAX or Python, Ludax, pgx, OpenSpiel and Gymnasium."""
