"""Train self-play game agents, and know how strong they are and what that cost.

>>> zero.train("connect4", duration="2m", name="first")
>>> zero.load_agent("first").move("4 4 3")
>>> zero.run_arena("connect4", "latest:5")
>>> zero.list_agents()
"""

import ast
import importlib
from pathlib import Path
from typing import TYPE_CHECKING

from zero.errors import UsageError as UsageError
from zero.errors import ZeroError as ZeroError
from zero.runtime.systems import check_system
from zero.version import VERSION

__version__ = VERSION


# The public names. Type checkers read these imports, and `__getattr__` runs each one when its name is first used.
if TYPE_CHECKING:
    from zero.api.playing import LoadedAgent as LoadedAgent
    from zero.api.playing import build_ladder as build_ladder
    from zero.api.playing import load_agent as load_agent
    from zero.api.playing import run_arena as run_arena
    from zero.api.playing import run_match as run_match
    from zero.api.reading import compare as compare
    from zero.api.reading import list_agents as list_agents
    from zero.api.reading import list_records as list_records
    from zero.api.reading import list_rungs as list_rungs
    from zero.api.reading import reach as reach
    from zero.api.reading import rename_run as rename_run
    from zero.api.reading import show_run as show_run
    from zero.api.sharing import export_agent as export_agent
    from zero.api.sharing import export_ladder as export_ladder
    from zero.api.sharing import import_agent as import_agent
    from zero.api.sharing import import_ladder as import_ladder
    from zero.api.sharing import import_runs as import_runs
    from zero.api.training import balance as balance
    from zero.api.training import exploit as exploit
    from zero.api.training import sweep as sweep
    from zero.api.training import track as track
    from zero.api.training import train as train
    from zero.arena.head_to_head import Match as Match
    from zero.players.analysis import Analysis as Analysis
    from zero.players.analysis import Candidate as Candidate
    from zero.registry.ladders import RungRow as RungRow
    from zero.registry.records import Rating as Rating
    from zero.registry.standings import Standing as Standing
    from zero.reports.background import LiveReport as LiveReport
    from zero.reports.background import serve_report as serve_report
    from zero.reports.comparison import Comparison as Comparison
    from zero.reports.curves import RunSummary as RunSummary
    from zero.reports.records import Record as Record
    from zero.reports.tables import to_frame as to_frame
    from zero.sharing.merge import Merged as Merged
    from zero.storage.studies import Balance as Balance
    from zero.studies.exploit import Exploited as Exploited
    from zero.studies.records import Sweep as Sweep
    from zero.studies.records import Variant as Variant
    from zero.trainer.judges.clips import Clip as Clip
    from zero.trainer.monitoring.callback import Iteration as Iteration
    from zero.trainer.tracking import TrackedRun as TrackedRun
else:
    _MODULES = {
        alias.asname: node.module
        for node in ast.walk(ast.parse(Path(__file__).read_bytes()))
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
        if alias.asname
    }
    __all__ = sorted(_MODULES)

    def __getattr__(name: str) -> object:
        """Names are imported when first used, so that `import zero` waits for neither JAX nor the database."""
        if name not in _MODULES:
            raise AttributeError(f"module 'zero' has no attribute {name!r}")
        check_system()
        return getattr(importlib.import_module(_MODULES[name]), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
