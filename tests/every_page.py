"""Hold the exported page of each of a library's games to Python, on 1,000 positions in Chromium.

python tests/every_page.py zero|pgx|ludax [--only NAME...]
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from exported import any_network, hold_to_python, in_agent

from browsers import open_browser
from helpers import encoded
from zero.errors import UsageError
from zero.games.catalog import GAMES, library_games
from zero.runtime.devices import use_devices
from zero.storage.manifest import NetworkSpec

TIMED = """const [{ rules }, { state }] = [agent, agent.replay("seed=0")];
const play = () => rules.after("play", state, state.legal.indexOf(1), 0);
Array.from({ length: 20 }, play);
const started = performance.now();
Array.from({ length: 50 }, play);
return (performance.now() - started) / 50"""

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library")
    parser.add_argument("--only", nargs="+")
    given, failures = parser.parse_args(), 0
    use_devices("cpu")
    with tempfile.TemporaryDirectory() as folder, open_browser(Path(folder)) as browser:
        for name in given.only or (GAMES if given.library == "zero" else library_games(given.library)):
            try:
                game = encoded(name)
                data = hold_to_python(browser, game, any_network(game, NetworkSpec("dense", 1, 2)))
                size, speed = len(json.dumps(data)) / 1e6, in_agent(browser, data, TIMED, 0)
                print(f"{name}: agrees; {size:.2f} MB, {speed:.2f} ms a move", flush=True)
            except UsageError as error:
                print(f"{name}: refused: {error}")
            except AssertionError as error:
                failures += 1
                print(f"{name}: FAILS: {str(error)[:600]}")
    sys.exit(bool(failures))
