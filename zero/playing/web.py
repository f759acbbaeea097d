"""`zero play --web`: the page, and what it asks for. The page keeps the game, so tabs never disturb each other."""

import logging
import threading
from collections.abc import Callable
from functools import lru_cache
from importlib.resources import files
from typing import Any

import flask
import msgspec
import numpy as np
from werkzeug.serving import BaseWSGIServer, make_server

from zero.errors import BrokenCode, UsageError, ZeroError
from zero.games.game_node import GameNode
from zero.games.notation import axis_labels
from zero.games.standards import is_go
from zero.playing.agent import ReadyAgent
from zero.playing.drawing import cell_of, chances, last_cell
from zero.runtime import serving

_MOST_BYTES = 2**16
_PAGES = {"": ("web.html", "text/html"), "web.css": ("web.css", "text/css"), "web.js": ("web.js", "text/javascript")}


class _Question(msgspec.Struct):
    agent: str
    position: str


def open_server(
    agent: ReadyAgent, load: Callable[[str], ReadyAgent], seat: int, host: str, port: int
) -> BaseWSGIServer:
    """Listening, but not yet serving. `load` gives the other checkpoints of its run."""
    app = make_app(agent, load, seat)
    logging.getLogger("werkzeug").setLevel(logging.WARNING)
    with serving.listen(host, port) as listener:
        is_trusted = serving.host_check(host, listener)
        app.before_request(lambda: None if is_trusted(flask.request.host) else flask.abort(400, serving.UNTRUSTED))
        address, port = listener.getsockname()[:2]
        return make_server(address, port, app, threaded=True, fd=listener.fileno())


def make_app(agent: ReadyAgent, load: Callable[[str], ReadyAgent], seat: int) -> flask.Flask:
    game, start, thinking = agent.rules, GameNode.start(agent.rules), threading.Lock()
    picture = game.picture(start.state)
    if picture is None or game.seats != 2 or not (game.moves_are_cells or game.moves_are_columns):
        needs = "two seats, a `picture`, and `moves_are_cells` or `moves_are_columns`"
        raise UsageError(f"--web needs a game with {needs}. Play {game.name} in the terminal.")
    agent.view(start)  # compile now, and not at the first click
    app, load = flask.Flask(__name__, static_folder=None), lru_cache(4)(load)
    app.config["MAX_CONTENT_LENGTH"] = _MOST_BYTES

    @app.get("/", defaults={"name": ""})
    @app.get("/<any('web.css', 'web.js'):name>")
    def page(name: str) -> flask.Response:
        file, kind = _PAGES[name]
        headers = {"Content-Security-Policy": "default-src 'self'; img-src data:"}
        return flask.Response(files("zero.playing").joinpath(file).read_bytes(), mimetype=kind, headers=headers)

    @app.get("/api/game")
    def facts() -> dict[str, Any]:
        style = "falling" if game.moves_are_columns else "points" if is_go(game) else "squares"
        versions = [each._asdict() for each in agent.checkpoints]
        columns, rows = axis_labels(game, picture)
        shape = {"columns": columns, "rows": len(rows), "row_labels": rows, "style": style, "moves": game.move_names}
        return {"game": game.name, "agent": agent.name, "agents": versions, "seat": seat, "sims": agent.sims} | shape

    @app.post("/api/position")
    def position() -> dict[str, Any]:
        question = msgspec.convert(flask.request.get_json(), _Question)
        if question.agent not in (each.name for each in agent.checkpoints):  # a reference can also be a command
            raise UsageError("That agent is not one of this run's.")
        with thinking:
            asked = agent if question.agent == agent.name else load(question.agent)
            return _shown(asked, GameNode.at(game, question.position))

    @app.errorhandler(ZeroError)
    @app.errorhandler(msgspec.ValidationError)
    def refuse(error: Exception) -> tuple[dict[str, str], int]:
        return {"error": str(error)}, 400

    return app


def _shown(agent: ReadyAgent, node: GameNode) -> dict[str, Any]:
    game, state, view = node.game, node.state, agent.view(node)
    picture = game.picture(state)
    if picture is None:
        raise BrokenCode(f"{game.name}: `picture` returns None.", node.position)
    return msgspec.to_builtins(view) | {
        "stones": picture.tolist(),
        "cells": {game.move_names[move]: cell_of(game, picture, move) for move in np.flatnonzero(state.legal).tolist()},
        "last": last_cell(game, picture, node.moves),
        "chances": None if view.value is None else chances(game, view.value),
        "ending": game.summary(state) if state.done else None,
    }
