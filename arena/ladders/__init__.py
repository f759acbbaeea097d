"""Ladders: whether one fits a game, and how one is built."""
