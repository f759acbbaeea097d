import json
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import onnx
import onnxruntime
import pytest

from helpers import EXAMPLES, encoded, played, zero
from zero.errors import ZeroError
from zero.networks.architectures import make_network
from zero.networks.network import predict
from zero.sharing import onnx_graph
from zero.sharing.onnx_model import sample_inputs, to_onnx
from zero.storage.manifest import NetworkSpec


def run(model, observations):
    return onnxruntime.InferenceSession(model).run(["logits", "values"], {"observations": np.float32(observations)})


@pytest.mark.parametrize(("name", "position"), [("connect4", "4 4 3"), ("caro", "e5 d4"), ("go9", "E5 C3 pass")])
def test_a_trained_agent_answers_in_onnxruntime_as_it_does_here(name, position):
    zero("import", f"{name}-reference")
    assert zero("export", "-o", "agent.onnx").status == 0
    onnx.checker.check_model(model := onnx.load("agent.onnx"), full_check=True)
    game, moves = encoded(name), json.loads({each.key: each.value for each in model.metadata_props}["moves"])
    (logits,), (values,) = run("agent.onnx", jax.jit(jax.vmap(game.observe))(played(game, position).states))

    Path("positions").write_text(position)
    (ours,) = zero("analyze", "latest", "--positions", "positions", "--sims", 0, "--json").json
    shares = np.exp([logits[moves.index(move)] - logits.max() for move in ours["legal"]], dtype=float)
    assert list(shares / shares.sum()) == pytest.approx(list(ours["policy"].values()), abs=1e-4)
    assert values[0] == pytest.approx(ours["value"], abs=1e-4)
    card, planes = Path("agent.onnx.md").read_text(), game.observation_spec.shape[-1]
    assert model.doc_string in card and f"\n{planes - 1}. " in card and f"\n{planes}. " not in card


@pytest.mark.parametrize(
    ("name", "kind", "is_model"),
    [
        ("nothanks", "dense", False),
        ("connect4", "conv", True),
        ("connect4", "resnet", False),
        ("connect4", "windows", False),
        ("tictactoe", f"{EXAMPLES / 'my_net.py'}:MyNet", False),
    ],
)
def test_the_other_networks_agree_at_any_batch_size(name, kind, is_model):
    game, rng = encoded(name), np.random.default_rng(0)
    shapes = jax.eval_shape(lambda: make_network(game, NetworkSpec(kind, 1, 8, is_model), jax.random.key(0)))
    network = jax.tree.map(lambda x: np.float32(rng.normal(size=x.shape) / x.shape[0] ** 0.5), shapes)
    model, observations = to_onnx(game, network, ""), sample_inputs(game)[0]
    expected = jax.jit(predict, static_argnums=0)(game, network, observations)
    assert np.ptp(expected.values[:, 0]) > 1e-3
    for count in (1, 7):
        for found, wanted in zip(run(model, observations[-count:]), expected, strict=False):
            np.testing.assert_allclose(found, wanted[-count:], atol=1e-4)


def test_a_model_that_disagrees_is_not_written(trained, monkeypatch):
    monkeypatch.setitem(onnx_graph._OPERATORS, "tanh", "Sin")
    failed = zero("export", "--format", "onnx")
    assert failed.status == 1 and "values differ from JAX's" in failed.err and not list(Path().glob("*.onnx*"))


def test_an_operation_with_no_counterpart_is_named():
    with pytest.raises(ZeroError, match="JAX's sort"):
        onnx_graph.to_graph(lambda x: [jnp.sort(x)], {"x": [3]}, ["y"])
