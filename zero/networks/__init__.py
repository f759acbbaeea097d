"""Networks: the interface, layers, the built-in architectures, MuZero's model, and a user's own."""
