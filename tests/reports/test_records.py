import csv
import re
from pathlib import Path

import pytest
from sgfmill import boards, sgf, sgf_grammar

from helpers import stored_games, zero
from zero.registry.identities import ENGINE_VERSION, PlayerIdentity
from zero.registry.records import PlayedGame, RatingListKey

ODD_NAME = "gtp:my '\"odd\", [x] \\' engine (1035a2ff)"


def read_sgf(text):
    return [sgf.Sgf_game.from_coarse_game_tree(tree) for tree in sgf_grammar.parse_sgf_collection(text.encode())]


@pytest.fixture
def odd_games(registry):
    pool = registry.results.open_list(RatingListKey("go9,komi=7", 1, "none"))
    players = [PlayerIdentity(None, None, ODD_NAME, ENGINE_VERSION), PlayerIdentity(None, None, "random", 1)]
    ids = tuple(registry.results.enter(pool, players))
    games = [((-1, 1), "resignation"), ((0, 0), "two passes"), ((1, -1), "move cap")]
    registry.results.add_games(pool, [PlayedGame(ids, 1, "A1 J9", "pass C2", *each) for each in games])


def test_sgfmill_replays_real_games_to_the_same_winner(registry):
    assert zero("match", "rollout:16", "random", "--game", "go5", "--games", 16, "--seed", 0).status == 0
    games = read_sgf(zero("records", "go5", "--format", "SGF").out)
    assert len(games) == len(stored_games(registry)) == 16
    for game in games:
        board = boards.Board(game.get_size())
        for colour, point in (node.get_move() for node in game.get_main_sequence()[1:]):
            if point:
                board.play(*point, colour)
        assert game.get_winner() == ("b" if board.area_score() > game.get_komi() else "w")


def test_sgf_keeps_names_points_and_endings(odd_games):
    games = read_sgf(zero("records", "go9,komi=7", "--format", "sgf").out)
    assert [game.get_root().get("RE") for game in games] == ["W+R", "0", "B+"]
    assert (games[0].get_player_name("b"), games[0].get_komi()) == (ODD_NAME, 7)
    assert [node.get_move()[1] for node in games[0].get_main_sequence()[1:]] == [(0, 0), (8, 8), None, (1, 2)]


def test_pgn_has_the_tags_that_ordo_reads(odd_games):
    text = zero("records", "go9,komi=7", "--format", "pgn").out
    assert re.findall(r'^\[Result "(.*)"]$', text, re.M) == ["0-1", "1/2-1/2", "1-0"]
    assert re.sub(r"\\(.)", r"\1", re.search(r'^\[White "((?:[^"\\]|\\.)*)"]$', text, re.M)[1]) == ODD_NAME
    assert '[Black "random"]' in text and "{A1 J9 pass C2} 0-1" in text


def test_csv_and_json(odd_games):
    assert zero("records", "go9,komi=7", "-o", "games.csv").status == 0
    rows = list(csv.DictReader(Path("games.csv").read_text().splitlines()))
    assert [(row["first"], row["first_score"]) for row in rows] == [(ODD_NAME, score) for score in ("0", "0.5", "1")]
    assert zero("records", "go9,komi=7", "--json").json[0]["players"] == [ODD_NAME, "random"]
    assert zero("records", "go9", "--json").json == []
