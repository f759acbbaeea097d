"""`zero gtp`: the engine's side of the Go Text Protocol, version 2."""
