"""Sweeps: training several variants with several seeds each, and saying which is best."""
