"""Things that play: networks, search, players, and the files that hold them."""
