"""Seeded properties of what we parse: a valid text reads back, and a mangled one is read or refused, never a crash."""

import itertools
import re
from contextlib import suppress
from pathlib import Path

import hypothesis
import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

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
INSERTS = st.lists(st.sampled_from(ODD), max_size=2)
UNITS = {"s": 1, "min": 60, "m": 60, "h": 3600, "hours": 3600, "d": 86400}


@st.composite
def mangled(draw, text):
    letters = list(text)
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.sampled_from(range(len(letters) + 1)))  # evenly, where `integers` would favour the start
        letters[at : at + draw(st.integers(0, 2))] = draw(INSERTS)
    return "".join(letters)


def mangled_bytes(text):
    return mangled(text).map(lambda each: each.encode(errors="surrogateescape"))


@st.composite
def any_case(draw, text):
    capitals = draw(st.binary(min_size=len(text), max_size=len(text)))
    return "".join(letter.upper() if byte % 2 else letter.lower() for letter, byte in zip(text, capitals, strict=True))


@hypothesis.settings(max_examples=150)
@given(
    st.lists(st.tuples(st.integers(1, 400).map(lambda n: n / 4), st.sampled_from(list(UNITS))), min_size=1, max_size=3),
    st.sampled_from(["", " "]),
    st.data(),
)
def test_durations(parts, gap, data):
    text = data.draw(any_case(gap.join(f"{number:g}{unit}" for number, unit in parts)))
    assert parse_duration(text) == sum(number * UNITS[unit] for number, unit in parts)
    with suppress(UsageError):
        assert 0 < parse_duration(data.draw(mangled(text))) < float("inf")


def test_agent_references(registry):
    checkpoints = [each for name in ("small", "Été-2.b") for each in add_run(registry, name, iterations=(0, 7, 40))]
    registry.runs.tag(checkpoints[1], "champ")
    meanings = {each.name: each.name for each in checkpoints} | {"rollout:64": "rollout:64", "random": "random"}
    meanings |= {"small": "small@40", "champ": "small@7", "latest": "Été-2.b@40", "gnugo:3": "gnugo:3"}
    meanings |= {"champ,sims=256": "small@7 (256 sims)", "latest,sims=0": "Été-2.b@40 (0 sims)"}

    @hypothesis.settings(max_examples=100)
    @given(st.sampled_from([*meanings, "best:2", "small@*,sims=4"]).flatmap(mangled))
    def check_mangled(text):
        try:
            pool = parse_pool(registry, [text], "connect4")
        except UsageError:
            return
        assert [parse_player(registry, agent.name) for agent in pool] == list(pool)

    @hypothesis.settings(max_examples=5)
    @given(st.tuples(*map(any_case, meanings)))
    def check_valid(texts):
        assert [parse_player(registry, text).name for text in texts] == list(meanings.values())

    check_valid()
    check_mangled()


@pytest.mark.parametrize("name", GAMES)
@hypothesis.settings(max_examples=20)
@given(gap=st.sampled_from([" ", "\t", "  "]), data=st.data())
def test_moves(name, gap, data):
    game = make_game(name)
    moves = data.draw(st.lists(st.sampled_from(range(game.num_moves)), min_size=1, max_size=9))
    text = data.draw(any_case(gap.join(game.move_names[move] for move in moves)))
    assert parse_position(game, text).moves == moves
    with suppress(UsageError):
        read = parse_position(game, text := data.draw(mangled(text))).moves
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


SGF = "(;GM[1]SZ[5]KM[7.5]CA[UTF-8]RE[B+1]AB[aa:ab]PL[W];W[cc]C[a\\]];B[](;W[dd])(;W[bb]))"
PSQ = "Piskvorky 15x15, 11:11, 0\n8,8,0\n9,7,125\n1,1,5\na\nb\n-1"


@hypothesis.settings(max_examples=200)
@given(mangled_bytes(SGF))
def test_sgf_records(content):
    go, path = make_game("go5"), Path("game.sgf")
    path.write_bytes(content)
    with suppress(UsageError):
        assert all(follow(go, sgf_record(go, *each))[-1].played is None for each in read_sgf(go, path))


@hypothesis.settings(max_examples=200)
@given(mangled_bytes(PSQ))
def test_psq_records(content):
    gomoku, path = make_game("gomoku"), Path("game.psq")
    path.write_bytes(content)
    with suppress(UsageError):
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


SEGMENTS = st.builds(
    Segment,
    st.sampled_from(["cpu", "gpu", "tpu"]),
    st.sampled_from(["TPU v5 lite", 'é"\\']),
    st.integers(1, 10**6),
    st.integers(1, 10**6),
    st.floats(0, 1e10),
    worker_seconds=st.just({}),
    startup_seconds=st.none() | st.floats(0, 1e10),
    id=st.none(),
)


@hypothesis.settings(max_examples=150)
@given(st.integers(0, 2**62 - 1), st.lists(SEGMENTS, min_size=1, max_size=2), st.data())
def test_manifests(iteration, segments, data):
    path = FIXTURES / "format-1/home/runs/kept/checkpoints/000002/manifest.json"
    stored = decode_manifest(path.read_bytes(), Manifest, FORMAT, path)
    manifest = msgspec.structs.replace(stored, cost=Cost(iteration, segments=tuple(segments)))
    content = encode_manifest(manifest)
    assert decode_manifest(content, Manifest, FORMAT, "") == manifest
    with suppress(ZeroError):
        read = decode_manifest(data.draw(mangled_bytes(content.decode())), Manifest, FORMAT, "")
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
