"""Import paths that users' networks rely on. The code is in `zero.networks`."""
