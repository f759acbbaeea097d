"""The commands that messages suggest."""

import re
import shlex

from zero.registry import Registry

_OWN_GAME = "YOUR_GAME"
_COMMAND = r"zero (?:train|sweep|arena|match|ladder|ls|show|compare|import|tag|mv|rm|gc|doctor)\b"
_OFFERED = re.compile(rf"(?<=`){_COMMAND}[^`\n]*(?=`(?! wrote))|(?<=: ){_COMMAND}[^`\n]*(?<!\.)$", re.MULTILINE)


def command_line(registry: Registry, command: str, game: str, *words: str, is_shared: bool = False) -> str:
    """A command that can be pasted, and uses the same home. Put it last in a message.

    The command never names code that only an export has named. With `is_shared`, it leaves out the home's path.
    """
    home = "" if is_shared else _home_flag(registry)
    if registry.sources.knows(game):
        return shlex.join(["zero", command, game, *words]) + home
    return (
        f"{shlex.join(['zero', command, _OWN_GAME, *words])}{home}\n"
        f"In place of {_OWN_GAME}, put your own copy of the game, as in path/to/FILE.py:CLASS. "
        "zero runs no code that only an export names."
    )


def for_home(registry: Registry, message: str) -> str:
    """Add `--home` to a message's commands: those between backticks, or from a colon to the end of a line."""
    return _OFFERED.sub(lambda found: found[0] + _home_flag(registry) * ("--home" not in found[0]), message)


def _home_flag(registry: Registry) -> str:
    return "" if registry.home == Registry().home else f" --home {shlex.quote(str(registry.home))}"
