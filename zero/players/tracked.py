"""A checkpoint of a tracked run as a Player: the user's class, made with a copy of the checkpoint's file."""

import shutil
import tempfile
import weakref
from pathlib import Path

from zero.errors import Damaged
from zero.players.digests import bot_digest
from zero.players.loading import load_weights
from zero.players.own import BotPlayer
from zero.players.spec import BotSpec, CheckpointSpec
from zero.registry import Registry
from zero.runtime import usercode


def tracked_player(registry: Registry, spec: CheckpointSpec) -> BotPlayer:
    info = spec.checkpoint.run.info
    code = usercode.split(reference := registry.sources.own_code(info).reference)
    if code is None:
        raise Damaged(f"{spec.name} is damaged: its player {reference!r} is no class.")
    ((name, data),) = load_weights(registry, spec.checkpoint)[1].items()
    folder, source = Path(tempfile.mkdtemp(prefix="zero-")), usercode.find_file(code.place)
    try:
        (folder / name).write_bytes(data.tobytes())
        digest = bot_digest(source, {})
        player = BotPlayer(
            BotSpec(reference, source, {"file": str(folder / name)}, digest, digest, spec.timeout), spec.name
        )
    except BaseException:
        shutil.rmtree(folder)
        raise
    weakref.finalize(player, shutil.rmtree, folder, ignore_errors=True)
    return player
