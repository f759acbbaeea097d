"""Seeded properties of what we parse: a valid text reads back, and a mangled one is read or refused, never a crash."""

import random
from contextlib import suppress

import msgspec
import pytest

from helpers import FIXTURES, add_run
from zero.errors import UsageError, ZeroError
from zero.games.catalog import GAMES, make_game
from zero.games.positions import MAX_BYTES, parse_position, read_positions
from zero.players.parse import parse_player, parse_pool
from zero.runtime.durations import parse_duration
from zero.storage.manifest import FORMAT, Cost, Manifest, Segment, decode_manifest, encode_manifest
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
            assert [game.move_names[move].lower() for move in read] == [w for w in text.lower().split() if w != "-"]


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
