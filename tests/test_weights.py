import subprocess
import sys

import numpy as np
import pytest

from helpers import flip_a_bit
from zero.errors import ZeroError
from zero.storage.weights import digest, from_arrays, load_arrays, save_arrays


@pytest.mark.parametrize(
    ("arrays", "message"),
    [({}, "missing"), ({"w": np.zeros(3, np.float32)}, r"\(3,\)"), ({"w": np.zeros(2, np.float16)}, "float16")],
)
def test_arrays_must_match_their_template(arrays, message):
    with pytest.raises(ValueError, match=message):
        from_arrays({"w": np.zeros(2, np.float32)}, arrays)


def test_a_flipped_bit_in_any_file_is_refused_or_changes_nothing(tmp_path):
    arrays = {"w": np.random.default_rng(0).random(4096, np.float32)}
    save_arrays(tmp_path / "saved", arrays)
    refused = 0
    for path in [path for path in (tmp_path / "saved").rglob("*") if path.is_file() and path.stat().st_size]:
        whole = path.read_bytes()
        flip_a_bit(path, at=0.5)
        try:
            assert (load_arrays(tmp_path / "saved", digest(arrays))["w"] == arrays["w"]).all()
        except ZeroError as error:
            refused += "SHA-256" in str(error)
        path.write_bytes(whole)
    assert refused


# The small array fails while the large ones are still being compressed.
NO_ROOM = """
import resource
from pathlib import Path
import numpy as np
from zero.storage.folders import new_folder
from zero.storage.weights import save_arrays

arrays = {str(name): np.random.default_rng(0).random(size) for name, size in enumerate([1000] + [1_000_000] * 4)}
resource.setrlimit(resource.RLIMIT_FSIZE, (4096, resource.RLIM_INFINITY))
for attempt in range(5):
    try:
        with new_folder(Path("saved", str(attempt)).absolute()) as partial:
            save_arrays(partial / "weights", arrays)
    except OSError as error:
        print(error.strerror)
"""


def test_no_write_outlives_a_save_that_failed(tmp_path):
    ended = subprocess.run([sys.executable, "-c", NO_ROOM], capture_output=True, text=True, check=True)
    assert ended.stdout == "File too large\n" * 5 and "Traceback" not in ended.stderr
    assert not list((tmp_path / "saved").iterdir())


CUT_SHORT = """
import os
from pathlib import Path
import numpy as np
from zero.errors import Damaged
from zero.storage.weights import digest, load_arrays, save_arrays

arrays = {str(name): np.random.default_rng(name).random(1000) for name in range(200)}
save_arrays(folder := Path("saved").absolute(), arrays)
os.truncate(max(folder.rglob("d/*"), key=os.path.getsize), 100)
for attempt in range(20):
    try:
        load_arrays(folder, digest(arrays))
    except Damaged:
        print("damaged")
"""


def test_reads_that_a_failed_load_abandons_print_nothing():
    ended = subprocess.run([sys.executable, "-c", CUT_SHORT], capture_output=True, text=True, check=True)
    assert ended.stdout == "damaged\n" * 20 and "Traceback" not in ended.stderr
