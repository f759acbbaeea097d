import jax
import pytest


@pytest.fixture(autouse=True)
def usual_broadcasting():
    """Users and pgx do not write for the strict setting."""
    with jax.numpy_rank_promotion("allow"):
        yield
