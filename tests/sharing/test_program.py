"""JAX functions and texts, translated for a page and run in a browser."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from exported import in_worker, worker_of
from jax import lax

from zero.games.display import pick
from zero.sharing.standalone.machine import Untranslatable
from zero.sharing.standalone.program import Program
from zero.sharing.standalone.texts import trace_text

RNG = np.random.default_rng(0)
FLOATS, WHOLE = RNG.normal(0, 3, (3, 4, 5)).astype(np.float32), RNG.integers(-9, 9, (3, 4, 5), np.int32)


def wide(n):
    return n * 123456789


def draws(x, n):
    keys = jax.random.split(jax.random.fold_in(jax.random.key(n[0, 0, 0]), 7), 4)
    old_style = jax.random.split(jax.random.PRNGKey(n[0, 0, 1]))[1]
    return [
        jax.vmap(lambda key: jax.random.randint(key, (3,), -5, 1000))(keys),
        jax.random.uniform(keys[n[1, 1, 1] % 4], (2, 2)),
        jax.random.permutation(old_style, 9),
        jax.random.categorical(keys[1], x),
        jax.random.choice(keys[2], 5, (4,), p=jax.nn.softmax(x[0, 0])),
        jax.random.normal(keys[3], (3,)),
    ]


def loops(x, n):
    halved = jax.vmap(lambda a: lax.while_loop(lambda c: c[0] > 1, lambda c: (c[0] // 2, c[1] + 1), (a, 0)))(n[0, 0])
    swapped = lax.fori_loop(0, n[0, 0, 0] % 3 + 1, lambda _, pair: pair[::-1], (x[0], x[1]))
    scanned = lax.scan(lambda total, row: (total + row * x[0], total.max()), x[1], x, reverse=True)
    return [halved, swapped, scanned, lax.switch(n[2, 2, 2] % 3, [jnp.sin, jnp.cos, lambda a: a], x[0])]


FUNCTIONS = {
    "wrapping": lambda x, n: [
        wide(n),
        wide(n).astype("int8") * 7,
        wide(n).astype("uint32") // 3,
        n.astype("uint8") - 9,
    ],
    "division": lambda x, n: [n // n[::-1].clip(1), n % 4, lax.rem(n, n[::-1]), x % 2, n**3, jnp.round(n / 2)],
    "bits": lambda x, n: [wide(n) >> n % 33, wide(n) << n % 33, ~n ^ 5, lax.population_count(wide(n)), lax.clz(n)],
    "narrow bits": lambda x, n: [
        lax.shift_right_logical(a := n.astype("int8"), a % 4),
        lax.clz(a),
        jnp.packbits(n > 0),
    ],
    "conversions": lambda x, n: [x.astype(int), (x > 0) * 2, x.view("uint32") >> 9, n.astype(bool), jnp.arcsinh(x)],
    "movement": lambda x, n: [
        jnp.roll(x, n[0, 0, 0], 1),
        lax.pad(n, 7, [(1, -1, 0), (0, 2, 1), (-1, 0, 0)]),
        jnp.tile(n, 2),
    ],
    "reductions": lambda x, n: [x.sum((0, 2)), n.prod(1), (n > 0).all(0), x.argmax(1), n.argmin(2), n[:0].sum(0)],
    "running": lambda x, n: [n.cumsum(1), lax.cummax(x, 2, reverse=True), jnp.nonzero(n[0] > 2, size=6)],
    "gathers": lambda x, n: [x[n[0], :, n[1]], jnp.take(n, n[0], 1, fill_value=-7), jnp.take_along_axis(x, n % 4, 1)],
    "slices": lambda x, n: [jax.vmap(lambda a, b: lax.dynamic_slice(a, (b[0, 0], b[0, 1]), (2, 3)))(x, n)],
    "scatters": lambda x, n: [
        x.at[n[0, 0], 1].add(1.5),
        n.at[:, n[0, 0, 0]].set(3, mode="clip"),
        n.at[n[1] % 3].max(4),
    ],
    "updates": lambda x, n: [
        jax.vmap(lambda a, b: a.at[b[0], b[1]].mul(2))(x, n),
        lax.dynamic_update_slice(x, x[:1, :2], n[0, 0, :3]),
    ],
    "sorting": lambda x, n: [
        jnp.sort(x, 1),
        jnp.argsort(n),
        lax.top_k(n, 2),
        jnp.lexsort(n[:2]),
        jnp.searchsorted(jnp.arange(9), n),
    ],
    "products": lambda x, n: [jnp.einsum("abc,adc->dab", x, x), wide(n[0]) % 99 @ n[1].T, (n[0] > 5) @ (n[1].T > 5)],
    "windows": lambda x, n: [
        lax.conv_general_dilated(
            x[None], x[:, None, :2, :2], (1, 2), [(1, 0), (2, 1)], (2, 1), (1, 2), feature_group_count=3
        ),
        lax.reduce_window(x, -np.inf, lax.max, (1, 2, 3), (1, 1, 2), "SAME"),
        jax.scipy.signal.convolve2d(x[0], x[1, :3, :3], "same"),
    ],
    "draws": draws,
    "loops": loops,
}


def flat(tree):
    return np.concatenate([np.ravel(each).astype(float) for each in jax.tree.leaves(tree)])


def test_each_kind_of_operation_gives_what_jax_does(browser):
    program = Program()
    for name, function in FUNCTIONS.items():
        program.add(name, function, FLOATS, WHOLE)
    body = "return Object.values(await loadProgram(data)).map((routine) => [...routine(...given)])"
    found = in_worker(browser, *worker_of(program), body, [flat(FLOATS).tolist(), flat(WHOLE).tolist()])
    expected = jax.jit(lambda *given: [each(*given) for each in FUNCTIONS.values()])(FLOATS, WHOLE)
    for name, theirs, ours in zip(FUNCTIONS, found, expected, strict=True):
        is_whole = flat(jax.tree.map(lambda x: np.full(x.shape, x.dtype.kind != "f"), ours)) > 0
        assert np.array(theirs)[is_whole].tolist() == flat(ours)[is_whole].tolist(), name
        np.testing.assert_allclose(theirs, flat(ours), 1e-4, 1e-4, err_msg=name)


@pytest.mark.parametrize(
    ("function", "cause"),
    [(jnp.linalg.cholesky, "uses JAX's cholesky"), (lambda x: x.astype("float16") + 1, "float16")],
)
def test_what_a_page_cannot_compute_is_named(function, cause):
    with pytest.raises(Untranslatable, match=cause):
        Program().add("it", function, FLOATS[0, :, :4])


def sentence(count, share):
    if count > 2 and share < 0:
        return None
    sign = "few" if count < 0 else f"{count:>3}|{count:<3}|{count > 3}"
    return f"{sign} {pick(('a', f'b{share:+.2f}'), count % 2)} {share:.3g} {share:.0%} {count / 1} " + str(count)


def test_a_text_follows_formats_picks_and_branches(browser):
    cases, program = [*zip(WHOLE.ravel(), FLOATS.ravel(), strict=True)], Program()
    template, values = trace_text(sentence, cases[0], cases)
    program.add("values", values, *cases[0])
    body = (
        "const { values } = await loadProgram(data); return given[1].map((each) => filled(given[0], values(...each)))"
    )
    found = in_worker(browser, *worker_of(program), body, [template, np.array(cases, float).tolist()])
    assert found == [sentence(*each) or "" for each in cases] and "" in found


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (lambda n: f"{n[0]}".center(9, "*"), "string methods"),
        (lambda n: "".join("a" if each else "b" for each in jnp.tile(n, 2)), "branches more than"),
        (lambda n: f"{n}", "whole array"),
    ],
)
def test_a_text_that_a_page_would_get_wrong_is_refused(text, cause):
    with pytest.raises(Untranslatable, match=cause):
        trace_text(text, (WHOLE[0, 0],), [(each,) for each in WHOLE[0]])
