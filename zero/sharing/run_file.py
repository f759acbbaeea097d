"""The files of a whole run: in the zip that `zero export --format run` writes, or in another home's folder."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

import msgspec

from zero.errors import UsageError, ZeroError
from zero.players.loading import load_weights
from zero.players.stored import check_stored_name
from zero.registry import Registry
from zero.registry.names import checked_note
from zero.registry.records import Run, checkpoint_folder
from zero.sharing.bundle import FORMAT, Bundle, CheckpointRecord, RatingListRecord, RunRecord, gather
from zero.storage.archive import RUN_INDEX, RUNGS, check_settings, network_members, read_network, read_rungs
from zero.storage.checkpoints import load_checkpoint
from zero.storage.folders import numbered
from zero.storage.manifest import Manifest, decode_manifest, encode_manifest
from zero.storage.weights import Arrays
from zero.storage.zips import MAX_BYTES, damaged, has_member, open_zip, write_zip

_MAX_INDEX_BYTES = 2**27
_MAX_INTEGER = 2**63 - 1  # SQLite's
_COMPARISONS = "comparisons.msgpack"  # one member, since a zip's list has no room for so many
_FileName = Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f-]{1,64}\.safetensors\Z")]


def _read_comparisons(folder: Path) -> dict[str, bytes]:
    return {file.name: file.read_bytes() for file in sorted(folder.glob("*.safetensors"))}


def write_run_file(registry: Registry, run: Run, path: Path, rungs: bytes) -> None:
    with registry.using_weights(run.game):
        bundle = gather(registry, [run])
        members = {RUN_INDEX: encode_manifest(bundle)} | ({RUNGS: rungs} if rungs else {})
        if comparisons := _read_comparisons(registry.home / run.comparisons_folder):
            members[_COMPARISONS] = msgspec.msgpack.encode(comparisons)
        for each in registry.runs.playable(run):
            members |= network_members(str(each.cost.iteration), *load_weights(registry, each))
            if sum(map(len, members.values())) > MAX_BYTES or len(members[RUN_INDEX]) > _MAX_INDEX_BYTES:
                raise ZeroError(f"{run.name} is too large for one file. Thin it with `zero gc`, or import its home.")
    write_zip(path, members)


class RunFile:
    """A zip with a run's records, rated games, checkpoints and comparisons. All of it is checked on opening."""

    def __init__(self, path: Path) -> None:
        self._path = path
        if not path.is_file():
            raise UsageError(f"There is no file or folder {path}. Give a home, or what `zero export` wrote.")
        with open_zip(path, path) as read:
            self.bundle = decode_manifest(read(RUN_INDEX, _MAX_INDEX_BYTES), Bundle, FORMAT, path)
            packed = read(_COMPARISONS, MAX_BYTES) if has_member(path, _COMPARISONS) else None
        self.rungs = read_rungs(path)
        try:
            self._comparisons = msgspec.msgpack.decode(packed, type=dict[_FileName, bytes]) if packed else {}
        except msgspec.DecodeError as error:
            raise damaged(path, error) from None
        if len(self.bundle.runs) != 1 or not _is_consistent(run := self.bundle.runs[0], self.bundle.rating_lists):
            raise ZeroError(f"{path} is damaged: its records do not describe one run and its games.")
        check_stored_name(str(path), "--game", run.info.game, None)
        check_settings(run.info, path)
        checked_note(run.note)
        for each in run.checkpoints:
            if each.has_weights:
                self.weights(run, each)

    def weights(self, run: RunRecord, checkpoint: CheckpointRecord) -> tuple[Manifest, Arrays]:
        return read_network(self._path, checkpoint.sha256, folder=str(checkpoint.cost.iteration))

    def resume_states(self, run: RunRecord) -> Sequence[Path]:
        return []

    def comparisons(self, run: RunRecord) -> Mapping[str, bytes]:
        return self._comparisons


class HomeFiles:
    """Another home's folder, with the same methods as a RunFile."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def weights(self, run: RunRecord, checkpoint: CheckpointRecord) -> tuple[Manifest, Arrays]:
        return load_checkpoint(self.folder / checkpoint_folder(run.name, checkpoint.cost.iteration), checkpoint.sha256)

    def resume_states(self, run: RunRecord) -> Sequence[Path]:
        """Oldest first."""
        return numbered(self.folder / "runs" / run.name / "resume")

    def comparisons(self, run: RunRecord) -> Mapping[str, bytes]:
        return _read_comparisons(self.folder / "runs" / run.name / "comparisons")


Files = RunFile | HomeFiles  # where the weights of a bundle are


def _is_consistent(run: RunRecord, rating_lists: Sequence[RatingListRecord]) -> bool:
    """Games can never be taken out of a registry again, so only those that the run itself has played may enter."""
    info, ids = run.info, {each.id for each in run.checkpoints}
    if not len(ids) == len({each.cost.iteration for each in run.checkpoints}) == len(run.checkpoints):
        return False
    for each in rating_lists:
        own = {id_ for id_, player in each.players.items() if player.checkpoint_id is not None}
        if (each.key.game, each.key.rules_version, each.key.seats) != (info.game, info.rules_version, info.seats):
            return False
        if each.key.rules_digest not in ("", run.rules_digest) or info.rules_digest not in ("", run.rules_digest):
            return False
        for player in each.players.values():
            has_name = player.name and player.name.isprintable()
            is_named = player.checkpoint_id is None and has_name
            has_run = player.checkpoint_id in ids and (player.sims is not None or has_name)
            if not (is_named or has_run) or max(abs(player.version), abs(player.sims or 0)) > _MAX_INTEGER:
                return False
        for game, _ in each.games:
            is_seated = len(game.players) == len(game.returns) == info.seats and each.players.keys() >= {*game.players}
            if not is_seated or own.isdisjoint(game.players) or abs(game.sample) > _MAX_INTEGER:
                return False
    return True
