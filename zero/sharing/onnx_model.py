"""A network as an ONNX model, which onnxruntime has run and found to agree with JAX."""

import json
from typing import Any

import jax
import numpy as np
import onnx
import onnxruntime

from zero.errors import ZeroError
from zero.games.batch import GameBatch, observe_states, raise_failure, take
from zero.games.game import Game
from zero.networks.network import Network, predict
from zero.recipes.encoded import EncodedGame
from zero.recipes.encoders.general import GeneralEncoder
from zero.runtime.devices import in_full_precision
from zero.sharing.onnx_graph import OPSET, to_graph
from zero.version import VERSION

TOLERANCE = 1e-4  # relative, for outputs above 1
_IR_VERSION = 8  # the oldest that has this opset, so that older runtimes open it
_INPUTS, _OUTPUTS = ("observations", "legal", "seat"), ("logits", "values")
_GAMES, _MOST_PLIES = 16, 120


def to_onnx(game: EncodedGame, network: Network, card: str) -> bytes:
    """The encoder `general` is part of the model, since nobody could rebuild its planes from a card."""
    general = game.encoder if isinstance(game.encoder, GeneralEncoder) and game.encoder.structure else None
    sample = sample_inputs(game.game if general else game)
    inputs = dict(zip(_INPUTS, sample if general else sample[:1], strict=False))

    def outputs(observations: Any, *more: Any) -> Any:
        if general:
            planes = general.from_parts(observations.reshape(len(observations), -1).T, *(each.T for each in more))
            observations = planes.transpose(3, 0, 1, 2)
        return predict(game, network, observations)[:2]

    graph = to_graph(outputs, {name: each.shape[1:] for name, each in inputs.items()}, _OUTPUTS)
    model = onnx.helper.make_model(
        graph,
        opset_imports=[onnx.helper.make_opsetid("", OPSET)],
        ir_version=_IR_VERSION,
        producer_name="zero",
        producer_version=VERSION,
        doc_string=card,
    )
    properties = {"game": game.name, "encoder": game.encoder.kind, "moves": json.dumps(game.move_names)}
    onnx.helper.set_model_props(model, properties | {"samples": json.dumps(game.samples)})
    data = model.SerializeToString()
    expected = jax.device_get(jax.jit(in_full_precision(outputs))(*inputs.values()))
    found = onnxruntime.InferenceSession(data, providers=["CPUExecutionProvider"]).run(None, inputs)
    for name, ours, theirs in zip(_OUTPUTS, expected, found, strict=True):
        if not (gap := (abs(ours - theirs) / abs(ours).clip(min=1)).max()) <= TOLERANCE:
            raise ZeroError(f"onnxruntime's {name} differ from JAX's by {gap:.2g}, so nothing was written.")
    return data


def sample_inputs(game: Game) -> list[np.ndarray]:
    """The observations, the legal moves and the seats of a few random games, each stopped at a different ply."""
    batch, rng = GameBatch(game, _GAMES), np.random.default_rng(0)
    stops = np.linspace(0, min(game.max_plies, _MOST_PLIES), _GAMES)
    inputs = [each.astype(np.float32) for each in _inputs(batch)]
    for ply in range(_MOST_PLIES):
        if not len(rows := np.flatnonzero(~batch.states.done & (stops > ply))):
            break
        legal = take(batch.states.legal, rows)
        batch.play(rows, np.argmax(legal * (1 + rng.random(legal.shape)), axis=1))
        for kept, now in zip(inputs, _inputs(batch), strict=True):
            kept[~batch.states.done] = now[~batch.states.done]
    raise_failure(game)
    return inputs


def _inputs(batch: GameBatch) -> tuple[Any, ...]:
    return observe_states(batch.game, batch.states), batch.states.legal, batch.states.seat
