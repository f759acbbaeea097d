"""Lines in and answers out."""

import re
from collections.abc import Iterable, Iterator

from zero.playing.command_reader import CommandReader
from zero.playing.competitor import Competitor
from zero.playing.gtp.arguments import Failure
from zero.playing.gtp.engine import Engine


def answers(competitor: Competitor, lines: Iterable[str]) -> Iterator[str]:
    """The answer to each command, until `quit`. The answer to an analysis command comes in pieces."""
    reader = CommandReader(lines)
    engine = Engine(competitor, reader.is_waiting)  # an analysis runs until the next line, even an empty one
    for line in iter(reader.take, None):
        if not (words := re.sub(r"[\x00-\x08\x0a-\x1f\x7f]", "", line).partition("#")[0].split()):
            continue
        id_ = words.pop(0) if words[0].isascii() and words[0].isdecimal() else ""
        name, *arguments = words or [""]
        try:
            answer = engine.answer(name.lower(), arguments)
        except Failure as failure:
            yield f"?{id_} {failure}\n\n"
            continue
        if isinstance(answer, str):
            yield f"={id_} {answer}\n\n"
        else:
            yield f"={id_}\n"
            yield from (f"{line}\n" for line in answer)
            yield "\n"
        if name.lower() == "quit":
            return
