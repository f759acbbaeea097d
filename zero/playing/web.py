"""`zero play --web`: the page, and what it asks for. The page keeps the game, so tabs never disturb each other."""

import logging
import socket
import threading
from collections.abc import Callable
from functools import lru_cache
from importlib.resources import files
from ipaddress import ip_address
from typing import Any

import flask
import msgspec
import numpy as np
from werkzeug.serving import BaseWSGIServer, make_server

from zero.errors import UsageError, ZeroError
from zero.games.catalog import is_built_in
from zero.games.go import Go
from zero.playing.agent import ReadyAgent
from zero.playing.drawing import cell_of, chances, column_names, last_cell
from zero.playing.table import Table

_MOST_BYTES = 2**16
_PAGES = {"": ("web.html", "text/html"), "web.css": ("web.css", "text/css"), "web.js": ("web.js", "text/javascript")}


class _Question(msgspec.Struct):
    agent: str
    position: str


def open_server(
    agent: ReadyAgent, load: Callable[[str], ReadyAgent], seat: int, host: str, port: int
) -> BaseWSGIServer:
    """Listening, but not yet serving. `load` gives the other checkpoints of its run."""
    app = _make_app(agent, load, seat)
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address[:2], family=family)
    except (OSError, UnicodeError) as error:
        raise ZeroError(f"Cannot listen on {host}, port {port}: {error}. Try another --port or --host.") from None
    if ip_address(address[0]).is_loopback and family == socket.AF_INET:
        app.config["TRUSTED_HOSTS"] = ["localhost", host, address[0]]  # or any site could point its own name here
    logging.getLogger("werkzeug").setLevel(logging.WARNING)
    with listener:
        return make_server(str(address[0]), listener.getsockname()[1], app, threaded=True, fd=listener.fileno())


def _make_app(agent: ReadyAgent, load: Callable[[str], ReadyAgent], seat: int) -> flask.Flask:
    game, start, thinking = agent.rules, Table.start(agent.rules), threading.Lock()
    if not is_built_in(game.name) or (picture := game.picture(start.state)) is None:
        raise UsageError(f"--web is for the built-in board games. Play {game.name} in the terminal.")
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
        style = "falling" if game.moves_are_columns else "points" if isinstance(game, Go) else "squares"
        versions = [each._asdict() for each in agent.versions]
        shape = {"columns": column_names(game, picture.shape[1]), "rows": len(picture), "style": style}
        return {"game": game.name, "agent": agent.name, "agents": versions, "seat": seat, "sims": agent.sims} | shape

    @app.post("/api/position")
    def position() -> dict[str, Any]:
        question = msgspec.convert(flask.request.get_json(), _Question)
        if question.agent not in (each.name for each in agent.versions):  # a reference can also be a command
            raise UsageError("That agent is not one of this run's.")
        with thinking:
            asked = agent if question.agent == agent.name else load(question.agent)
            return _shown(asked, Table.at(game, question.position))

    @app.errorhandler(ZeroError)
    @app.errorhandler(msgspec.ValidationError)
    def refuse(error: Exception) -> tuple[dict[str, str], int]:
        return {"error": str(error)}, 400

    return app


def _shown(agent: ReadyAgent, table: Table) -> dict[str, Any]:
    game, state, view = table.game, table.state, agent.view(table)
    picture = game.picture(state)
    assert picture is not None
    return msgspec.to_builtins(view) | {
        "stones": picture.tolist(),
        "cells": {game.move_names[move]: cell_of(game, picture, move) for move in np.flatnonzero(state.legal).tolist()},
        "last": last_cell(game, picture, table.moves),
        "chances": None if view.value is None else chances(game, view.value),
        "ending": game.summary(state) if state.done else None,
    }
