"""How long the report takes with 50 made-up runs, 2,000 checkpoints and 50,000 iterations. It needs Chromium.

PYTHONPATH=tests python benchmarks/report_speed.py FOLDER
"""

import statistics
import sys
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import numpy as np

from helpers import add_rated_run, open_browser
from zero.registry import Registry
from zero.reports.live import ReportServer
from zero.reports.page import Report, write_report


def fill(registry: Registry) -> None:
    rng = np.random.default_rng(0)
    for run in range(50):
        elos = {25 * n: (250 + 4 * run) * np.log(1 + n) + rng.normal(0, 25) for n in range(1, 41)}
        added = add_rated_run(
            registry, f"width-{run + 8}", {at: float(elo) for at, elo in elos.items()}, channels=run + 8
        )
        metrics = {
            n: {"value_loss": n**-0.2, "policy_loss": 2 * n**-0.1, "positions_per_second": 3000} for n in range(1, 1001)
        }
        registry.runs.put_metrics(added, metrics)


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


if __name__ == "__main__":
    folder = Path(sys.argv[1]).absolute()
    if not (registry := Registry(folder / "home")).runs.all():
        fill(registry)
    report, file = Report(registry), folder / "report.html"
    print(f"Reading the home: {seconds(lambda: write_report(report.sections(), file)):.2f} s")
    print(f"Reading it again: {seconds(report.sections):.2f} s")
    with open_browser(folder / "profile") as browser, closing(ReportServer(report, "127.0.0.1", 0)) as live:
        for name, address in (("file", file.as_uri()), ("live page", live.address)):
            times = [
                seconds(lambda at=address: (browser.get(at), browser.find_element("css selector", ".js-line")))
                for _ in range(5)
            ]
            print(f"Opening the {name}: {statistics.median(times):.2f} s, and {times[0]:.2f} s the first time")
