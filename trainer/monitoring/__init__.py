"""Measuring a run as it trains, and telling people: cost, metrics, ratings, the progress view and TensorBoard."""
