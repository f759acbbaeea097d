"""Train self-play game agents, and know how strong they are and what that cost."""

__version__ = "0.1.0"
