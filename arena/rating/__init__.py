"""From stored games to ratings."""
