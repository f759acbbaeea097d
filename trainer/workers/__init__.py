"""Asynchronous workers, on Dask. They come and go, and play with recent weights for one learner."""
