"""A file for each family of games, with its preset and its ladder. A copy of one works as a user's game."""
