import pytest

from zero.playing.opponent import Opponent


@pytest.fixture
def allotted(monkeypatch):
    """The seconds that a clock has given to each move. None of them is used."""
    given, choose = [], Opponent.choose

    def note(opponent, node, seconds=None, *more):
        given.append(seconds)
        return choose(opponent, node, seconds and 0, *more)

    monkeypatch.setattr(Opponent, "choose", note)
    return given
