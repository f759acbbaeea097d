"""Where pages are served. Every command imports this, so the server itself is in `server.py`."""

import os

HOST, PORT = "127.0.0.1", 8000


def in_colab() -> bool:
    return "COLAB_RELEASE_TAG" in os.environ
