"""Self-play that searches for a larger score as well as for a win (Wu, 2019).

While the network cannot tell who wins, and again once the game is decided, all moves have the same value, and search
teaches the policy nothing. The lead in predicted ownership still tells them apart.
"""

from collections.abc import Callable

import jax.numpy as jnp
from jax import Array

from zero.games.game import Game, State
from zero.networks.network import Prediction
from zero.search.gumbel import PolicyOutput

Evaluator = Callable[[State], Prediction]


def search_for_score(
    game: Game, search: Callable[[Evaluator], PolicyOutput], evaluate: Evaluator, share: float
) -> PolicyOutput:
    """`search`, of a utility that has that share of the score. The root's score is taken out of the values that it
    finds, so they stay close to expected returns. What search gains on that score remains in them."""
    if not (share and game.has_owners):
        return search(evaluate)

    def utility(states: State) -> Prediction:
        predicted = evaluate(states)
        return predicted._replace(values=(1 - share) * predicted.values + share * _scores(game, predicted.owners))

    found = search(utility)
    values = (found.values - share * _scores(game, found.owners)) / (1 - share)
    return found._replace(values=values.clip(-game.max_return, game.max_return))


def _scores(game: Game, owners: Array | None) -> Array | float:
    """[batch, 2], the mover's first: each seat's lead in ownership, on the scale of returns."""
    if owners is None:  # a user's network need not predict them
        return 0.0
    lead = jnp.tanh(jnp.tanh(owners / 2).mean(axis=-1))
    return jnp.stack([lead, -lead], axis=-1) * game.return_unit
