import pytest

from zero.playing.competitor import Competitor


@pytest.fixture
def allotted(monkeypatch):
    """The seconds that a clock has given to each move. None of them is used."""
    given, choose = [], Competitor.choose

    def note(competitor, node, seconds=None, *more):
        given.append(seconds)
        return choose(competitor, node, seconds and 0, *more)

    monkeypatch.setattr(Competitor, "choose", note)
    return given
