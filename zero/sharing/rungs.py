"""The rungs that travel with an agent or a home, so that its ratings mean the same where it arrives."""

import logging
import math
import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path

from msgspec.structs import replace

from zero.errors import ZeroError
from zero.registry import Registry
from zero.registry.advice import command_line
from zero.runtime import usercode
from zero.sharing.ladders import install_ladder
from zero.storage.archive import RUNGS, pack_ladder, read_networks
from zero.storage.folders import write_file
from zero.storage.ladder import read_ladder
from zero.storage.manifest import PastRating, RunInfo

_MOST_BYTES, _FEWEST_NETWORKS = 2**24, 2


def rungs_to_carry(registry: Registry, run: RunInfo, history: Sequence[PastRating]) -> tuple[int, bytes]:
    """How many rungs go into an export with that rating history, and their ladder's file.

    A rung that is clearly stronger than the agent stays at home, since its owner has not chosen to share it.
    """
    found = registry.ladders.find(run.game, run.rules_digest)
    if found is None or found.is_shipped:
        return 0, b""
    ladder, rated = found.ladder, [each for each in history if each.ladder == found.ladder.title]
    newest = [each for each in rated if each.cost.iteration == rated[-1].cost.iteration]
    level = max((each.elo_high or each.elo_low or 0 for each in newest), default=0)
    if not (rungs := [rung for rung in ladder.rungs[1:] if rung.elo <= level]):
        return 0, b""
    networks = read_networks(found.path, replace(ladder, rungs=(ladder.rungs[0], *rungs)))
    if any(usercode.split(manifest.recipe.network.kind) for manifest, _ in networks.values()):
        return 0, b""  # they could play only where their code is
    sizes = {sha256: sum(array.nbytes for array in weights.values()) for sha256, (_, weights) in networks.items()}
    while (
        len(kept := {rung.network or "" for rung in rungs}) > _FEWEST_NETWORKS
        and sum(map(sizes.__getitem__, kept)) > _MOST_BYTES
    ):
        lowest, above, *rest = rungs
        rungs = [replace(above, margin=round(math.hypot(lowest.margin, above.margin))), *rest]
    part = replace(ladder, rungs=(ladder.rungs[0], *rungs), self_built=True)  # so that it can grow where it arrives
    return len(rungs), pack_ladder(part, (networks[sha256] for sha256 in part.networks))


def adopt_rungs(registry: Registry, rungs: bytes, game: str, source: object) -> None:
    """`adopt_ladder`, for the rungs that came in an export of an agent for `game`."""
    if rungs:
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, RUNGS)).write_bytes(rungs)
            adopt_ladder(registry, path, f"the ladder in {source}", game=game)


def adopt_ladder(
    registry: Registry, path: Path, source: object, met: Collection[int] = (), game: str | None = None
) -> None:
    """Take a ladder that came with an import, unless that would move this home's ratings to another scale.

    A self-built ladder does give way to a calibrated one. So it does if the other home has `met` its rungs, given by
    their digests: that home has merged this one and kept its own scale, and now both end with it.
    """
    warn = logging.getLogger("zero").warning
    try:
        theirs = read_ladder(path, source)
        if game not in (None, theirs.game):
            raise ZeroError(f"It is for {theirs.game}.")
        found = registry.ladders.find(theirs.game, digest := theirs.conditions.rules_digest)
        own = found.ladder if found and found.ladder.conditions.rules_digest in ("", digest) else None
        is_merged = own and any(rung.digest in met for rung in own.rungs[1:])
        if own is None or (own.self_built and (own.name == theirs.name or not theirs.self_built or is_merged)):
            install_ladder(registry, path, str(source))
        elif own.name != theirs.name and theirs.rungs != own.rungs[: len(theirs.rungs)]:
            write_file(spare := registry.ladders.spare_path(theirs), path.read_bytes())
            advice = command_line(registry, "import", str(spare))
            warn(f"{theirs.game} keeps its ladder {own.title}, so all is rated on that. For {theirs.title}: {advice}")
    except ZeroError as error:
        warn(f"A ladder was left behind. {error}")
