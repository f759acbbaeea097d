"""How agents see and play games: encoders, tactics, and the table of presets for new runs."""
