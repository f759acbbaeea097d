"""Lines in and answers out."""

import queue
import re
import threading
from collections.abc import Iterable, Iterator

from zero.playing.gtp.arguments import Failure
from zero.playing.gtp.engine import Engine
from zero.playing.opponent import Opponent


def answers(opponent: Opponent, lines: Iterable[str]) -> Iterator[str]:
    """One for each command, until `quit`. That of an analysis comes in pieces."""
    commands = _Commands(lines)
    engine = Engine(opponent, commands.is_waiting)
    while words := commands.take():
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


class _Commands:
    """Each as its words. An analysis runs until the next one comes, so only then does a thread wait for that."""

    def __init__(self, lines: Iterable[str]) -> None:
        cleaned = (re.sub(r"[\x00-\x08\x0a-\x1f\x7f]", "", line).partition("#")[0] for line in lines)
        self._commands = filter(None, map(str.split, cleaned))
        self._next: queue.SimpleQueue[list[str]] | None = None

    def take(self) -> list[str]:
        """Empty at the end of the input."""
        coming, self._next = self._next, None
        return coming.get() if coming else next(self._commands, [])

    def is_waiting(self) -> bool:
        if self._next is None:
            coming = self._next = queue.SimpleQueue()
            threading.Thread(target=lambda: coming.put(next(self._commands, [])), daemon=True).start()
        return not self._next.empty()
