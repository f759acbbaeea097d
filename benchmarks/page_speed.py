"""The size of each reference agent's page, and how long its levels take to answer in Chromium.

PYTHONPATH=tests python benchmarks/page_speed.py
"""

import statistics
from pathlib import Path
from tempfile import TemporaryDirectory

import zero
from helpers import open_browser
from pages import Page
from zero.players import shipped

SELF_PLAY = """
const [agent, done] = arguments;
(async () => {
  const [moves, times] = [[], []];
  while (moves.length < 40 && !(await ask("board", { position: moves.join(" ") || "-", seat: 0 })).result) {
    const started = performance.now();
    moves.push((await ask("move", { position: moves.join(" ") || "-", agent, seed: 0, passes: true })).move);
    times.push((performance.now() - started) / 1000);
  }
  done(times);
})();
"""

with TemporaryDirectory() as folder, open_browser(Path(folder, "profile")) as browser:
    browser.set_script_timeout(600)
    for game in ("connect4", "caro", "go9"):
        path = zero.export_agent(shipped.newest(game), Path(folder, f"{game}.html"), home=folder)
        page = Page(browser, path.as_uri())
        print(f"{game}: {path.stat().st_size / 1000:.0f} kB, and it starts with {page.text('#label')}")
        for option in page.all("#agent option")[-2:]:
            times = browser.execute_async_script(SELF_PLAY, option.get_property("value"))
            print(f"  {option.text}: median {statistics.median(times):.2f} s, slowest {max(times):.2f} s")
