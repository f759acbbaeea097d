"""The rules of each family of games, and their ladders. A copy of one of these files works as a user's game."""
