"""The rules of games. Importing this package and its catalog does not import JAX."""
