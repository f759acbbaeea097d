import jax
import jax.numpy as jnp
import numpy as np
import pytest

from helpers import played
from zero.agents.checkpoints import new_folder
from zero.agents.networks import evaluate, make_network
from zero.agents.weights import digest, from_arrays, load_arrays, save_arrays
from zero.errors import ZeroError
from zero.games.catalog import make_game
from zero.manifest import NetworkSpec


@pytest.mark.parametrize("kind", ["dense", "resnet"])
@pytest.mark.parametrize(("name", "position"), [("connect4", "4 4"), ("caro", "e5 a1"), ("go5", "C3 pass")])
def test_networks_fit_each_kind_of_move_and_agree_across_precisions(kind, name, position):
    game = make_game(name)
    states = played(game, "-", position).states

    @jax.jit
    def both():
        network = make_network(game, NetworkSpec(kind, 1, 8), jax.random.key(0))
        return [evaluate(game, network, states, dtype) for dtype in (jnp.float32, jnp.bfloat16)]

    exact, rough = both()
    assert exact.logits.shape == (2, game.num_moves) and rough.logits.dtype == jnp.float32
    np.testing.assert_allclose(exact.values[:, 0], -exact.values[:, 1], atol=1e-6)
    assert 0 < np.abs(exact.logits - rough.logits).max() < 0.02


def test_a_flipped_bit_in_any_file_is_refused_or_changes_nothing(tmp_path):
    arrays = {"w": np.random.default_rng(0).random(4096, np.float32)}
    save_arrays(tmp_path / "saved", arrays)
    refused = 0
    for path in [path for path in (tmp_path / "saved").rglob("*") if path.is_file() and path.stat().st_size]:
        whole = path.read_bytes()
        middle = len(whole) // 2
        path.write_bytes(whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :])
        try:
            assert (load_arrays(tmp_path / "saved", digest(arrays))["w"] == arrays["w"]).all()
        except ZeroError as error:
            refused += "SHA-256" in str(error)
        path.write_bytes(whole)
    assert refused


@pytest.mark.parametrize(
    ("arrays", "message"),
    [({}, "missing"), ({"w": np.zeros(3, np.float32)}, r"\(3,\)"), ({"w": np.zeros(2, np.float16)}, "float16")],
)
def test_arrays_must_match_their_template(arrays, message):
    with pytest.raises(ValueError, match=message):
        from_arrays({"w": np.zeros(2, np.float32)}, arrays)


def test_a_folder_appears_whole_or_not_at_all(tmp_path):
    with pytest.raises(KeyboardInterrupt), new_folder(tmp_path / "out" / "1") as partial:
        (partial / "half").touch()
        raise KeyboardInterrupt
    assert not list((tmp_path / "out").iterdir())
