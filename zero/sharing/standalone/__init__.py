"""`zero export -o FILE.html`: the play page with an agent inside it, which plays with no server."""
