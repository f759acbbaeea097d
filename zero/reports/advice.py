"""Commands that messages offer."""

import shlex

from zero.registry import Registry


def command_line(registry: Registry, *words: str) -> str:
    """A command that can be pasted, and reaches the same home. It never names code that only an export has named."""
    words = tuple("YOUR_GAME" if n == 1 and not registry.sources.knows(word) else word for n, word in enumerate(words))
    home = [] if registry.home == Registry().home else ["--home", str(registry.home)]
    return shlex.join(["zero", *words, *home])
