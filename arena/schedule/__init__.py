"""Deciding who plays whom next."""
