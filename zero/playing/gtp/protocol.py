"""Lines in and answers out."""

import re
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import Future

from zero.playing.competitor import Competitor
from zero.playing.gtp.arguments import Failure
from zero.playing.gtp.engine import Engine


def answers(competitor: Competitor, lines: Iterable[str]) -> Iterator[str]:
    """The answer to each command, until `quit`. The answer to an analysis command comes in pieces."""
    commands = _Commands(lines)
    engine = Engine(competitor, commands.is_waiting)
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
    """Reads commands. An analysis runs until the next line, even an empty one, so only then is a thread reading."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = iter(lines)
        self._coming: Future[str | None] | None = None

    def take(self) -> list[str]:
        """The words of the next command. Empty at the end of the input."""
        while True:
            coming, self._coming = self._coming, None
            if (line := coming.result() if coming else next(self._lines, None)) is None:
                return []
            if words := re.sub(r"[\x00-\x08\x0a-\x1f\x7f]", "", line).partition("#")[0].split():
                return words

    def is_waiting(self) -> bool:
        if self._coming is None:
            self._coming = Future()
            threading.Thread(target=self._read, args=[self._coming], daemon=True).start()
        return self._coming.done()

    def _read(self, coming: "Future[str | None]") -> None:
        try:
            coming.set_result(next(self._lines, None))
        except (OSError, ValueError) as error:
            coming.set_exception(error)
