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

__version__ = "0.1.0"
__all__ = [
    "Analysis",
    "Candidate",
    "LoadedAgent",
    "Match",
    "Rating",
    "RungRow",
    "Standing",
    "UsageError",
    "ZeroError",
    "build_ladder",
    "export_agent",
    "export_ladder",
    "import_agent",
    "import_ladder",
    "list_agents",
    "list_rungs",
    "load_agent",
    "run_arena",
    "run_match",
    "train",
]

if TYPE_CHECKING:
    from zero.api import (
        LoadedAgent,
        build_ladder,
        export_agent,
        export_ladder,
        import_agent,
        import_ladder,
        list_agents,
        list_rungs,
        load_agent,
        run_arena,
        run_match,
        train,
    )
    from zero.arena.head_to_head import Match
    from zero.players.analysis import Analysis, Candidate
    from zero.registry.ladders import RungRow
    from zero.registry.records import Rating
    from zero.registry.standings import Standing
else:
    _ELSEWHERE = {"Analysis": "players.analysis", "Candidate": "players.analysis"}
    _ELSEWHERE |= {"Match": "arena.head_to_head", "Rating": "registry.records", "RungRow": "registry.ladders"}

    def __getattr__(name: str) -> object:
        """Names are imported when first used, so that `import zero` waits for neither JAX nor the database."""
        if name not in __all__:
            raise AttributeError(f"module 'zero' has no attribute {name!r}")
        check_system()
        return getattr(importlib.import_module(f"zero.{_ELSEWHERE.get(name, 'api')}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
