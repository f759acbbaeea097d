"""Holding an exported page's worker to the Python code, in a browser."""

import json

import jax
import numpy as np
import pytest

from helpers import random_legal
from zero.games.batch import GameBatch, in_batches, position_text, take
from zero.games.game_node import GameNode
from zero.networks.architectures import make_network
from zero.networks.network import evaluate
from zero.players import shipped
from zero.playing.web import seen_by
from zero.search.terminal import leaf_values
from zero.sharing.standalone.writer import page_data, worker_source
from zero.storage.archive import read_export

CONTENTS = read_export(shipped.file_of("connect4-reference"))[0]
_MODULUS, _SHOWN = 9973, 30

# In a page that has no policy against evaluating the worker's source.
_IN_WORKER = """
const [text, source, body, given, done] = arguments;
new Function("self", "data", "given", `${source}; return (async () => { ${body} })()`)({}, JSON.parse(text), given)
  .then((result) => done(JSON.stringify(result)), (error) => done(JSON.stringify({ error: error.stack })));
"""
_REPLAY = f"""
const {{ rules }} = agent;
const checksum = (numbers) => numbers.reduce((total, each, n) => total + (each % {_MODULUS} || 0) * (1 + (n % 101)), 0);
return given.positions.map((position, n) => {{
  const {{ state }} = agent.replay(position);
  const {{ logits, candidates, exact, isTerminal }} = rules.predict(rules.after("forSearch", state));
  const illegal = agent.facts.moves[state.legal.indexOf(0)];
  return {{
    checksum: checksum(state.numbers),
    tactics: state.done ? null : [candidates, isTerminal],
    outputs: [...candidates.map((move) => logits[move]), ...exact],
    why: state.done || !illegal ? null : agent.why({{ position, move: illegal }}).why,
    seen: given.shown.includes(n) ? [0, agent.facts.seats - 1].map((seat) => agent.board({{ position, seat }})) : null,
  }};
}});
"""


def worker_of(program):
    data, kernels = program.packed()
    return data, worker_source(kernels)


def in_worker(browser, data, source, body, given):
    browser.get("about:blank")
    browser.set_script_timeout(300)
    result = json.loads(browser.execute_async_script(_IN_WORKER, json.dumps(data), source, body, given))
    assert not isinstance(result, dict), result["error"]
    return result


def in_agent(browser, data, body, given):
    return in_worker(browser, data, data["worker"], f"const agent = await Agent.load(data); {body}", given)


def any_network(game, spec):
    """With every weight of some size, unlike a new one."""
    rng, shapes = np.random.default_rng(0), jax.eval_shape(lambda: make_network(game, spec, jax.random.key(0)))
    return jax.tree.map(lambda x: rng.normal(0, 0.6 / x.shape[0] ** 0.5, x.shape).astype(np.float32), shapes)


def random_positions(game, count):
    """Whole random games, until there are so many positions: their texts, and their states."""
    rng, positions, states = np.random.default_rng(1), [], []
    while len(positions) < count:
        batch = GameBatch(game, 16, rng.integers(2**32, size=16) * game.chance)
        seen = [jax.tree.map(np.copy, batch.states)]
        while len(live := np.flatnonzero(batch.states.legal.any(axis=1))):
            batch.play(live, random_legal(batch.states, live, rng))
            seen.append(jax.tree.map(np.copy, batch.states))
        for row, moves in enumerate(batch.moves):
            for ply in range(len(moves) + 1 if len(positions) < count else 0):
                positions.append(position_text(game, moves[:ply], batch.seeds[row]) or "-")
                states.append(take(seen[ply], row))
    return positions, states


def hold_to_python(browser, game, network, count=1000):
    """Compares states, tactics and predictions on `count` positions, and all that a person sees on some of them."""
    (positions, states), data = random_positions(game.game, count), page_data(game, network, CONTENTS, "", None)
    ends = [n for n, state in enumerate(states) if state.done]
    shown = sorted({*range(0, len(states), len(states) // _SHOWN), *ends[:3]})
    found = in_agent(browser, data, _REPLAY, {"positions": positions, "shown": shown})

    @jax.jit
    def look(states):
        logits, values, *_ = evaluate(game, network, states := jax.vmap(game.for_search)(states))
        return logits, jax.vmap(game.candidates)(states), *leaf_values(game, states, values)

    looks, node = in_batches(look, jax.tree.map(lambda *rows: np.stack(rows), *states), 100), None
    for position, state, theirs, logits, candidates, values, is_terminal in zip(
        positions, states, found, *looks, strict=True
    ):
        numbers = np.concatenate([np.ravel(each).astype(float) for each in jax.tree.leaves(state)])
        checksum = np.fmod(np.nan_to_num(numbers, posinf=0, neginf=0), _MODULUS) @ (1 + np.arange(numbers.size) % 101)
        assert abs(theirs["checksum"] - checksum) < 0.01, position
        if not state.done:
            assert theirs["tactics"] == [np.flatnonzero(candidates).tolist(), is_terminal], position
            np.testing.assert_allclose(theirs["outputs"], np.append(logits[candidates], values), 1e-3, 1e-3)
            assert theirs["why"] == (None if state.legal.all() else game.why_illegal(state, state.legal.argmin()))
        if theirs["seen"]:
            node = GameNode.at(game.game, position, near=node)
            ours = [seen_by(node, seat) for seat in (0, game.seats - 1)]
            for each in ours:
                each["news"] = [line or None for line in each["news"]]
                each["result"] = each["result"] and pytest.approx(each["result"], abs=1e-5)
            assert theirs["seen"] == ours, (position, theirs["seen"], ours)
    return data
