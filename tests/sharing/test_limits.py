"""Exports that are past a limit, or mangled, are refused before anything is written."""

import itertools
import json
import tracemalloc
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import FIXTURES, zero
from zero.errors import ZeroError
from zero.storage.archive import read_export
from zero.storage.weights import digest

EXPORT = FIXTURES / "format-1/tictactoe.zero"
ZIP_HEADERS = [range(80), range(-259, 0)]  # bytes at either end
with zipfile.ZipFile(EXPORT) as archive:
    MEMBERS = {name: archive.read(name) for name in archive.namelist()}


def repack(changed, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile("agent.zero", "w", method, compresslevel=1) as archive:
        for name, data in (MEMBERS | changed).items():
            archive.writestr(name, data)


def with_setting(text):
    return {"manifest.json": MEMBERS["manifest.json"].replace(b'"config": {', b'"config": {"odd": %b,' % text)}


def with_weights(weights):
    manifest = json.loads(MEMBERS["manifest.json"])
    manifest["checkpoint"]["sha256"] = digest(weights)
    manifest["checkpoint"]["run"]["game"] = "own.py:Game"  # so that their shapes cannot be checked
    return {"manifest.json": json.dumps(manifest), "weights.safetensors": safetensors.numpy.save(weights)}


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        *((lambda n=n: repack(with_setting(b"[" * n + b"]" * n)), "damaged") for n in (2, 300, 900, 990, 10**5)),
        (lambda: repack(with_setting(b'"\\u001b[2J"')), "flat list"),
        (lambda: repack({}, zipfile.ZIP_BZIP2), "repacked with bzip2"),
        (lambda: repack({}, zipfile.ZIP_LZMA), "repacked with LZMA"),
        (lambda: repack({"weights.safetensors": bytes(2**25)}), "limit of 20 times"),
        (lambda: repack({str(n): b"" for n in range(25_000)}), "list of members"),
        (lambda: repack(with_weights({})), "named arrays"),
        (lambda: repack(with_weights({"a": np.zeros(0, np.float32)})), "named arrays"),
        (lambda: Path("agent.zero").touch(), "is empty"),
    ],
)
def test_it_is_refused_in_little_memory_and_no_home_is_made(home, write, cause):
    write()
    tracemalloc.start()
    try:
        with pytest.raises(ZeroError, match=cause):
            read_export(Path("agent.zero"))
        assert tracemalloc.get_traced_memory()[1] < 2**22
    finally:
        tracemalloc.stop()
    refused = zero("import", "agent.zero")
    assert refused.status == 1 and cause in refused.err and not home.exists()


@pytest.mark.parametrize("is_compressed", [True, False])
def test_mangled_bytes_are_refused_or_change_nothing(is_compressed):
    contents, weights = read_export(EXPORT)
    repack({}, zipfile.ZIP_STORED)
    original = (EXPORT if is_compressed else Path("agent.zero")).read_bytes()
    places = st.one_of(map(st.sampled_from, [*ZIP_HEADERS, range(len(original))]))
    values = st.sampled_from([0, 1, 127, 255]) | st.integers(0, 255)

    def check(changes):
        data = bytearray(original)
        for at, value in changes:
            data[at] = value
        Path("agent.zero").write_bytes(data)
        with suppress(ZeroError):
            read, arrays = read_export(Path("agent.zero"))
            assert read == contents and digest(arrays) == digest(weights)

    @settings(max_examples=200)
    @given(st.lists(st.tuples(places, values), min_size=1, max_size=4))
    def check_drawn(changes):
        check(changes)

    check_drawn()
    for at in itertools.chain(*ZIP_HEADERS):  # some errors come from a single field, which draws may miss
        check([(at, 255)])
