"""`zero play --web`: the page, and what it asks for. The page keeps the game, so tabs never disturb each other."""

import json
import threading
from functools import lru_cache
from http import HTTPStatus
from typing import Annotated, Any

import msgspec
import numpy as np

from zero.boards.layout import board_view
from zero.boards.moves import ShownMove, last_move, legal_moves
from zero.errors import UsageError, ZeroError
from zero.games.game_node import GameNode
from zero.players.player import RESIGN
from zero.players.spec import RungSpec
from zero.playing import page
from zero.playing.agent import ReadyAgent
from zero.playing.competitor import Competitor, PlayOptions
from zero.playing.drawing import chances, told_move, visible_caption, visible_text
from zero.playing.go_referee import assessment_of
from zero.playing.levels import ladder_of, level_facts, levels_beside, strongest
from zero.registry.ratings import HomeRatings
from zero.runtime.server import App, Reply, Request

_POLICY = {"Content-Security-Policy": "default-src 'self'; img-src data:"}


class _Question(msgspec.Struct):
    position: str


class _OfSeat(_Question):
    seat: Annotated[int, msgspec.Meta(ge=0)]


class _OfMove(_Question):
    move: str


class _OfAgent(_Question):
    agent: str
    seed: Annotated[int, msgspec.Meta(ge=0)] = 0
    passes: bool = True
    resigns: bool = True


def make_app(
    agent: ReadyAgent, seat: int = 0, seed: int | None = None, passes: bool = True, resigns: bool = True
) -> App:
    """The web app for an agent. The other arguments are the page's initial settings."""
    backend, thinking = _Backend(agent), threading.Lock()
    fixed = {
        "/": Reply(page.asset("page.html").encode(), "text/html", headers=_POLICY),
        "/web.css": Reply(page.style().encode(), "text/css"),
        "/web.js": Reply(page.script(page.asset("server.js")).encode(), "text/javascript"),
        "/api/game": _json(backend.facts | {"seat": seat, "seed": seed, "passes": passes, "resigns": resigns}),
    }
    routes: dict[str, tuple[type[_Question], Any]] = {
        "/api/board": (_OfSeat, backend.board),
        "/api/move": (_OfAgent, backend.move),
        "/api/why": (_OfMove, backend.why),
        "/api/position": (_Question, backend.analysis),
    }

    def reply(request: Request) -> Reply:
        if request.method == "GET" and request.path in fixed:
            return fixed[request.path]
        if request.method != "POST" or request.path not in routes:
            return Reply(b"The page is at /.", status=HTTPStatus.NOT_FOUND)
        if request.headers.get_content_type() != "application/json":  # a form on another site cannot send this type
            return _json({"error": "Send application/json."}, HTTPStatus.UNSUPPORTED_MEDIA_TYPE)
        kind, method = routes[request.path]
        try:
            question = msgspec.json.decode(request.body.decode(errors="replace"), type=kind)
            with thinking:
                return _json(method(backend.go_to(question.position), question))
        except (ZeroError, msgspec.DecodeError) as error:
            return _json({"error": str(error)}, HTTPStatus.BAD_REQUEST)

    return reply


def _json(value: dict[str, Any], status: HTTPStatus = HTTPStatus.OK) -> Reply:
    return Reply(json.dumps(value).encode(), "application/json", status)


class _Backend:
    """The answers to the questions that `page/game.js` lists."""

    def __init__(self, agent: ReadyAgent) -> None:
        self._game, self._node = agent.rules, GameNode.start(agent.rules)
        specs, home = levels_beside(agent.registry, agent.rules, agent.spec), HomeRatings(agent.registry)
        self._strongest = strongest(home, agent.rules, specs)
        self._specs = {each.name: each for each in (self._strongest, *specs)}
        self._ready = lru_cache(4)(lambda name: agent if name == agent.name else agent.replaced_by(self._specs[name]))
        levels: dict[str, list[dict[str, str]]] = {"agents": [], "rungs": []}
        ladder = (found := ladder_of(agent.registry, agent.rules)) and found.ladder
        for spec in specs:
            kind = "rungs" if isinstance(spec, RungSpec) else "agents"
            levels[kind].append(level_facts(home, agent.rules, spec, ladder))
        self.facts = page.game_facts(self._game, board_view(self._game)) | levels | {"agent": agent.name}
        Competitor(agent, PlayOptions()).compile(self._node)  # now, and not at the first click

    def go_to(self, position: str) -> GameNode:
        self._node = GameNode.at(self._game, position, near=self._node)
        return self._node

    def move(self, node: GameNode, question: _OfAgent) -> dict[str, Any]:
        """The agent's move, or None to resign. Its chances are withheld if they could reveal hidden information."""
        game, play_options = self._game, PlayOptions(question.seed, question.passes, question.resigns)
        choice = Competitor(self._named(question.agent), play_options).choose(_live(node))
        is_told = not (game.hidden_information or np.isnan(choice.value))
        move = None if choice.move == RESIGN else game.move_names[choice.move]
        return {"move": move, "chances": chances(game, float(choice.value)) if is_told else None}

    def why(self, node: GameNode, question: _OfMove) -> dict[str, Any]:
        if (move := self._game.move_numbers.get(question.move.lower())) is None or _live(node).state.legal[move]:
            raise UsageError(f"{question.move[:20]!r} is no illegal move of {self._game.name}.")
        return {"why": self._game.why_illegal(node.state, move)}

    def analysis(self, node: GameNode, _: _Question) -> dict[str, Any]:
        view = Competitor(self._ready(self._strongest.name), PlayOptions()).advise(node)
        return msgspec.to_builtins(view) | {"chances": None if view.value is None else chances(self._game, view.value)}

    def board(self, node: GameNode, question: _OfSeat) -> dict[str, Any]:
        if question.seat >= self._game.seats:
            raise UsageError(f"{self._game.name} has no seat {question.seat}.")
        return seen_by(node, question.seat)

    def _named(self, name: str) -> ReadyAgent:
        if name not in self._specs:  # a player's name can also be a command
            raise UsageError("That agent is not one of this run's.")
        return self._ready(name)


def seen_by(node: GameNode, seat: int) -> dict[str, Any]:
    """What one seat may see of a position."""
    game, state, view = node.game, node.state, board_view(node.game)

    def shown(move: int, how: ShownMove) -> dict[str, Any]:
        return {"move": game.move_names[move]} | how._asdict()

    pieces = view.pieces(state) if view else None
    assessment = assessment_of(node) if state.done else None
    is_known = node.before and (not game.hidden_information or node.before.state.seat == seat)
    return {
        "seat": None if state.done else int(state.seat),
        "moves": [shown(*each) for each in legal_moves(node).items()] if state.seat == seat else [],
        "last": shown(node.moves[-1], last_move(node)) if is_known else None,
        "pieces": None if pieces is None else pieces.tolist(),
        "text": visible_text(game, state, seat) or None,
        "caption": visible_caption(game, state),
        "news": [told_move(each, seat) for each in _since_last_turn(node, seat)],
        "result": node.returns.tolist() if state.done else None,
        "ending": (game.summary(state) or None) if state.done and not assessment else None,
        "dead": np.flatnonzero(assessment.count.dead).tolist() if assessment else [],
    }


def _since_last_turn(node: GameNode, seat: int) -> list[GameNode]:
    """The nodes after the seat's own last move, and after each move since."""
    nodes = []
    while node.before:
        nodes.append(node)
        if (node := node.before).state.seat == seat:
            break
    return nodes[::-1]


def _live(node: GameNode) -> GameNode:
    if node.state.done:
        raise UsageError("The game is over.")
    return node
