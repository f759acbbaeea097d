import jax
import pytest


@pytest.fixture(autouse=True)
def strict_dtypes():
    """Only here: mctx relies on the standard promotion."""
    with jax.numpy_dtype_promotion("strict"):
        yield
