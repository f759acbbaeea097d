"""Train self-play game agents, and know how strong they are and what that cost.

>>> zero.train("connect4", duration="2m", name="first")
>>> zero.load_agent("first").move("4 4 3")
>>> zero.run_arena("connect4", "latest:5")
>>> zero.list_agents()
"""

import importlib
from typing import TYPE_CHECKING

from zero.errors import UsageError, ZeroError
from zero.runtime.systems import check_system
from zero.version import VERSION

__version__ = VERSION
__all__ = [
    "Analysis",
    "Candidate",
    "Clip",
    "Comparison",
    "Iteration",
    "LiveReport",
    "LoadedAgent",
    "Match",
    "Merged",
    "Rating",
    "Record",
    "RunSummary",
    "RungRow",
    "Standing",
    "Sweep",
    "TrackedRun",
    "UsageError",
    "Variant",
    "ZeroError",
    "build_ladder",
    "compare",
    "export_agent",
    "export_ladder",
    "import_agent",
    "import_ladder",
    "import_runs",
    "list_agents",
    "list_records",
    "list_rungs",
    "load_agent",
    "reach",
    "rename_run",
    "run_arena",
    "run_match",
    "serve_report",
    "show_run",
    "sweep",
    "to_frame",
    "track",
    "train",
]

if TYPE_CHECKING:
    from zero.api import (
        LoadedAgent,
        build_ladder,
        compare,
        export_agent,
        export_ladder,
        import_agent,
        import_ladder,
        import_runs,
        list_agents,
        list_records,
        list_rungs,
        load_agent,
        reach,
        rename_run,
        run_arena,
        run_match,
        serve_report,
        show_run,
        sweep,
        to_frame,
        track,
        train,
    )
    from zero.arena.head_to_head import Match
    from zero.players.analysis import Analysis, Candidate
    from zero.registry.ladders import RungRow
    from zero.registry.records import Rating
    from zero.registry.standings import Standing
    from zero.reports.background import LiveReport
    from zero.reports.comparison import Comparison
    from zero.reports.curves import RunSummary
    from zero.reports.records import Record
    from zero.sharing.merge import Merged
    from zero.studies.records import Sweep, Variant
    from zero.trainer.judges.clips import Clip
    from zero.trainer.monitoring.callback import Iteration
    from zero.trainer.tracking import TrackedRun
else:
    _ELSEWHERE = {
        "Analysis": "players.analysis",
        "Candidate": "players.analysis",
        "Clip": "trainer.judges.clips",
        "Comparison": "reports.comparison",
        "Iteration": "trainer.monitoring.callback",
        "LiveReport": "reports.background",
        "Match": "arena.head_to_head",
        "Merged": "sharing.merge",
        "Rating": "registry.records",
        "Record": "reports.records",
        "RunSummary": "reports.curves",
        "RungRow": "registry.ladders",
        "Standing": "registry.standings",
        "Sweep": "studies.records",
        "TrackedRun": "trainer.tracking",
        "Variant": "studies.records",
    }

    def __getattr__(name: str) -> object:
        """Names are imported when first used, so that `import zero` waits for neither JAX nor the database."""
        if name not in __all__:
            raise AttributeError(f"module 'zero' has no attribute {name!r}")
        check_system()
        return getattr(importlib.import_module(f"zero.{_ELSEWHERE.get(name, 'api')}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
