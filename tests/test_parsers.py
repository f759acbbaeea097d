"""Seeded properties of what we parse: a valid text reads back, and a mangled one is read or refused, never a crash."""

import itertools
import random
import re
from contextlib import suppress

import msgspec
import pytest

from helpers import FIXTURES, add_run, zero
from zero.errors import UsageError, ZeroError
from zero.games.catalog import GAMES, make_game
from zero.games.positions import MAX_BYTES, parse_position, read_positions
from zero.players.parse import parse_player, parse_pool
from zero.playing.game_record import follow
from zero.playing.psq import read_psq
from zero.playing.sgf import read_sgf, sgf_record
from zero.runtime.durations import parse_duration
from zero.storage.manifest import FORMAT, Cost, Manifest, Segment, decode_manifest, encode_manifest
from zero.trainer.algorithms import LEARNERS
from zero.trainer.plan import settings

ODD = [*"0123456789.@:*,-+ \t\n\0\"'\\{}[]eEhms", "é", "İ", "²", "٣", "\ufeff", "\udc80", "9" * 30, "null", "1e999"]


def mangled(rng, text):
    letters = list(text)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(letters) + 1)
        letters[at : at + rng.randint(0, 2)] = rng.choices(ODD, k=rng.randint(0, 2))
    return "".join(letters)


def any_case(rng, text):
    return "".join(rng.choice((letter.lower(), letter.upper())) for letter in text)


def test_durations():
    rng, units = random.Random(0), {"s": 1, "min": 60, "m": 60, "h": 3600, "hours": 3600, "d": 86400}
    for _ in range(1000):
        parts = [(rng.randint(1, 400) / 4, unit) for unit in rng.sample(list(units), rng.randint(1, 3))]
        text = any_case(rng, rng.choice(("", " ")).join(f"{number:g}{unit}" for number, unit in parts))
        assert parse_duration(text) == sum(number * units[unit] for number, unit in parts)
        with suppress(UsageError):
            assert 0 < parse_duration(mangled(rng, text)) < float("inf")


def test_agent_references(registry):
    rng = random.Random(0)
    checkpoints = [each for name in ("small", "Été-2.b") for each in add_run(registry, name, iterations=(0, 7, 40))]
    registry.runs.tag(checkpoints[1], "champ")
    meanings = {each.name: each.name for each in checkpoints} | {"rollout:64": "rollout:64", "random": "random"}
    meanings |= {"small": "small@40", "champ": "small@7", "latest": "Été-2.b@40", "gnugo:3": "gnugo:3"}
    meanings |= {"champ,sims=256": "small@7 (256 sims)", "latest,sims=0": "Été-2.b@40 (0 sims)"}
    for _ in range(150):
        text = rng.choice(list(meanings))
        assert parse_player(registry, any_case(rng, text)).name == meanings[text]
        with suppress(UsageError):
            for agent in parse_pool(
                registry, [mangled(rng, rng.choice([text, "best:2", "small@*,sims=4"]))], "connect4"
            ):
                assert parse_player(registry, agent.name) == agent


@pytest.mark.parametrize("name", GAMES)
def test_moves(name):
    rng, game = random.Random(0), make_game(name)
    for _ in range(40):
        moves = rng.choices(range(game.num_moves), k=rng.randint(1, 9))
        text = any_case(rng, rng.choice((" ", "\t", "  ")).join(game.move_names[move] for move in moves))
        assert parse_position(game, text).moves == moves
        with suppress(UsageError):
            read = parse_position(game, text := mangled(rng, text)).moves
            if not game.moves_are_columns:
                assert "".join(game.move_names[move] for move in read).lower() == re.sub(r"[\s,-]", "", text.lower())


@pytest.mark.parametrize("text", ["4 4 5 3", "4453", "d1 d2 e1 c1", "D1D2E1C1", "d, d, e, c", "4,4,5,3"])
def test_connect_four_as_players_write_it(text):
    assert parse_position(make_game("connect4"), text).moves == [3, 3, 4, 2]


@pytest.mark.parametrize(
    ("text", "cause"), [("d1 d3", "lands on d2"), ("4453 1", "not a move"), ("48", "not a move"), ("h1", "not a move")]
)
def test_what_could_be_misread_is_refused(text, cause):
    with pytest.raises(UsageError, match=cause):
        parse_position(make_game("connect4"), text)


def test_game_records(tmp_path):
    rng, path, go, gomoku = random.Random(0), tmp_path / "game", make_game("go5"), make_game("gomoku")
    sgf = "(;GM[1]SZ[5]KM[7.5]CA[UTF-8]RE[B+1]AB[aa:ab]PL[W];W[cc]C[a\\]];B[](;W[dd])(;W[bb]))"
    psq = "Piskvorky 15x15, 11:11, 0\n8,8,0\n9,7,125\n1,1,5\na\nb\n-1"
    for _ in range(300):
        with suppress(UsageError):
            path.write_bytes(mangled(rng, sgf).encode(errors="surrogateescape"))
            assert all(follow(go, sgf_record(go, *each))[-1].played is None for each in read_sgf(go, path))
        with suppress(UsageError):
            path.write_bytes(mangled(rng, psq).encode(errors="surrogateescape"))
            assert len(follow(gomoku, read_psq(gomoku, path))) <= 5


EXTREMES = [
    "0",
    "-1",
    "nan",
    "inf",
    "1e308",
    "1e-320",
    "9" * 30,
    "0x" + "f" * 900,
    "9" * 5000,
    "true",
    "[[1]]",
    "[" * 900,
]
EXTREMES += ['""', "1979-05-27", "{a = 1}", '"\\u0000"']


@pytest.mark.parametrize("algorithm", LEARNERS)
def test_extreme_settings_are_taken_or_refused(tmp_path, algorithm):
    kind, path = LEARNERS[algorithm].Settings, tmp_path / "config.toml"
    for key, value in itertools.product(kind.__struct_fields__, EXTREMES):
        path.write_text(f"{key} = {value}")
        try:
            (taken,) = settings.checked(kind, settings.gather(path, [])).values()
        except UsageError as error:
            assert len(str(error)) < 500
        else:
            assert isinstance(taken, str) or 0 <= taken <= 2**30


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a." * 10**5 + "a = 1", "limit"),
        ("replay_size = 1073741824", "memory"),
        ("blocks = 64\nchannels = 2048\nnetwork = 'resnet'\nreplay_size = 1073741824", "memory"),
        ("reuse = 1000\nbatch_size = 2", "updates for each step"),
    ],
    ids=range(4),
)
def test_a_config_past_a_limit_writes_nothing(tmp_path, home, text, cause):
    (tmp_path / "config.toml").write_text(text)
    refused = zero("train", "connect4", "--config=config.toml")
    assert refused.status and cause in refused.err and not home.exists()


def test_manifests():
    rng, path = random.Random(0), FIXTURES / "format-1/home/runs/kept/checkpoints/000002/manifest.json"
    stored = decode_manifest(path.read_bytes(), Manifest, FORMAT, path)
    for _ in range(1000):
        segment = Segment("tpu", rng.choice(("TPU v5 lite", 'é"\\')), rng.randint(1, 999), 1, rng.expovariate(1e-3))
        manifest = msgspec.structs.replace(stored, cost=Cost(rng.randrange(2**62), segments=(segment,)))
        data = encode_manifest(manifest)
        assert decode_manifest(data, Manifest, FORMAT, "") == manifest
        with suppress(ZeroError):
            read = decode_manifest(mangled(rng, data.decode()).encode(errors="surrogateescape"), Manifest, FORMAT, "")
            assert 0 <= read.cost.device_hours < float("inf")


@pytest.mark.parametrize(
    ("lines", "read"),
    [
        (["sims = 8", 'network = "dense"'], lambda path: settings.gather(path, [])),
        (["-", "4 4 5"], lambda path: [each.moves for each in read_positions(make_game("connect4"), path)]),
    ],
)
def test_a_file_saved_on_windows_reads_as_a_clean_one(tmp_path, lines, read):
    (folder := tmp_path / "mes données").mkdir()
    (folder / "clean").write_text("\n".join(lines) + "\n")
    (folder / "saved é").write_text("\r\n" + "\r\n \r\n".join(lines), encoding="utf-8-sig", newline="")
    assert read(folder / "saved é") == read(folder / "clean") and len(read(folder / "clean")) == 2


def test_an_empty_file_says_so(tmp_path):
    (tmp_path / "empty.py").write_text("\ufeff\n")
    assert "is empty" in zero("analyze", "random", "--game=connect4", "--positions=empty.py").err
    (tmp_path / "empty.py").write_text("")
    assert "is empty" in zero("check", "empty.py:Game").err


def test_input_past_a_limit_is_refused(tmp_path):
    game, path = make_game("connect4"), tmp_path / "large"
    with path.open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    for read in (
        lambda: read_positions(game, path),
        lambda: settings.gather(path, []),
        lambda: parse_position(game, "4 " * 30_001),
        lambda: parse_duration("1s" * 33),
    ):
        with pytest.raises(UsageError, match="the limit"):
            read()
