"""What `import zero` offers. Arguments are spelled as on the command line, and `home` is its --home.

Each function imports JAX for itself, so that `list_agents` never waits for it.
"""
