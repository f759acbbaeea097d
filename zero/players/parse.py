"""From what users type (`go9-1@40,sims=256`, `best`, `rollout:64`, `bot.py:Bot`) to players. No code of theirs runs."""

import math
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from zero.errors import UsageError
from zero.games.catalog import canonical_name
from zero.games.limits import MAX_PLAYOUTS
from zero.players import shipped
from zero.players.budgets import SearchBudget, split_budget, take_budget, warn_if_ignored, with_budget
from zero.players.digests import bot_digest, engine_digest
from zero.players.spec import (
    DEFAULTS,
    AnchorSpec,
    BotSpec,
    CheckpointSpec,
    EngineSpec,
    PlayerDefaults,
    PlayerSpec,
    RungSpec,
    not_imported,
    rung_specs,
)
from zero.registry import Registry
from zero.registry.game_names import game_name
from zero.registry.ladders import LadderFile
from zero.registry.names import is_pattern, name_key
from zero.registry.records import Checkpoint
from zero.registry.selectors import (
    check_plays,
    default_game,
    find_runs,
    named_checkpoint,
    newest_run,
    playable_checkpoints,
    ranked,
    whole_number,
    with_weights,
)
from zero.runtime import usercode
from zero.storage.manifest import Rules

_RANKS = ("best", "latest")
_KEYWORDS = (*_RANKS, "random", "rollout", "gnugo", "gtp", "gomocup")
_RUNG = re.compile(r"\s*rung\s*:(?![a-z_])", re.IGNORECASE)  # a run or a bot's module may be called `rung`
_UCI = re.compile(r"\s*uci:", re.IGNORECASE)  # a run may be called `uci`
_UCI_OPTION = re.compile(r""",\s*([A-Za-z][\w ]*?)\s*=\s*([^,'"]*?)\s*\Z""")
_DEFAULT_NODES = "1000"
_PRINTED_DIGEST = re.compile(r" \(([0-9a-f]{8})\)\Z")


class Exploitability(NamedTuple):
    """A target of `--until` or `--reach`."""

    at_most: float


def parse_player(
    registry: Registry,
    text: str,
    game: str | None = None,
    defaults: PlayerDefaults = DEFAULTS,
    rules: Rules | None = None,
) -> PlayerSpec:
    """`best` and `latest` are of `game`, or else of the newest run's game. Any other checkpoint must play `game`."""
    text, keyword = text.strip(), keyword_of(text)
    if keyword in ("gtp", "gomocup", "uci"):
        return _engine(text, defaults)
    if is_rung(text):
        return _rung(registry, text, game)
    if _is_bot(text):
        return _bot(text, defaults)
    reference, budget = split_budget(text)
    key = name_key(reference)
    if keyword in ("rollout", "gnugo") or key == "random":
        if budget:
            raise UsageError(f"{reference} has no network to search with, so it takes no {budget.key}. Leave that out.")
        if keyword == "gnugo":
            return EngineSpec("gnugo", level := str(_count(key, 10, least=0)), level, defaults.timeout)
        return parse_anchor(key)
    checkpoint = _checkpoint(registry, reference, game and game_name(registry, game), rules)
    warn_if_ignored(checkpoint.name, checkpoint.run.info, budget)
    return checkpoint_player(checkpoint, budget, defaults)


def parse_players(
    registry: Registry,
    texts: Sequence[str],
    game: str | None = None,
    defaults: PlayerDefaults = DEFAULTS,
    rules: Rules | None = None,
) -> tuple[str, list[PlayerSpec]]:
    """Players that are to meet, and their game: `game`, or else that of a checkpoint among them."""
    specs = {}
    for text in sorted(texts, key=lambda text: (is_rung(text), is_ranked(text))):  # these follow the others' game
        specs[text] = spec = parse_player(registry, text, game, defaults, rules)
        rules = rules or (spec.untimed.checkpoint.run.rules if isinstance(spec.untimed, CheckpointSpec) else None)
        game = game or spec.game
    if game is None:
        raise _unknown_game(texts)
    return game_name(registry, game), [specs[text] for text in texts]


def parse_for_games(
    registry: Registry, text: str, games: Sequence[str], game: str | None = None, defaults: PlayerDefaults = DEFAULTS
) -> dict[str, PlayerSpec]:
    """For views of several games: the player that `text` means, in each of `games` that has one."""
    if is_rung(text) and games:
        found, refusal = {}, None
        for name in games:
            try:
                found[name] = parse_player(registry, text, name)
            except UsageError as error:
                refusal = error
        if refusal and not found:
            raise refusal
        return found
    if is_ranked(text) and game is None:
        game = games[0] if len(set(games)) == 1 else newest_run(registry).game
    spec = parse_player(registry, text, game, defaults)
    return {name: spec for name in games if spec.game in (None, name)}


def parse_pool(
    registry: Registry,
    selectors: Iterable[str],
    game: str,
    defaults: PlayerDefaults = DEFAULTS,
    rules: Rules | None = None,
) -> list[PlayerSpec]:
    """Each player that `latest:N`, `best:N`, `all`, `RUN@*`, a pattern or a single player's name selects, once."""
    game = game_name(registry, game)
    specs = (spec for selector in selectors for spec in _selected(registry, selector.strip(), game, defaults, rules))
    return list({spec.identity: spec for spec in specs}.values())


def expand_patterns(registry: Registry, texts: Iterable[str], game: str | None = None) -> Iterator[str]:
    """The same references, with one for each run in place of one that starts with a pattern."""
    for text in texts:
        name = re.split("[@,]", text := text.strip())[0]
        if is_pattern(name) and ":" not in name:
            yield from (run.name + text[len(name) :] for run in find_runs(registry, [name], game))
        else:
            yield text


def find_checkpoint(registry: Registry, text: str, game: str | None = None) -> Checkpoint:
    """The checkpoint that `text` names, for commands that need only a player's weights."""
    if not isinstance(spec := parse_player(registry, text, game).untimed, CheckpointSpec):
        raise UsageError(f"{text!r} has no weights. Name a trained agent; `zero ls --all` lists them.")
    return with_weights(spec.checkpoint)


def find_ladder(registry: Registry, game: str) -> LadderFile:
    """Of a user's game, the ladder for the rules that it was last played under."""
    newest = registry.results.rating_lists().get(registry.results.list_of(name := game_name(registry, game)))
    if found := registry.ladders.find(name, newest.rules_digest if newest else ""):
        return found
    raise no_ladder(game)


def no_ladder(game: str) -> UsageError:
    command = f"zero ladder {shlex.quote(game)} --build RUN..."
    return UsageError(f"{canonical_name(game)} has no ladder. Build one from your runs: {command}")


def parse_elo(text: str, option: str) -> float | None:
    """Reads an option that takes a rating or a player. Returns None if the text is no number."""
    try:
        elo = float(text)
    except ValueError:
        return None
    if not math.isfinite(elo):
        raise UsageError(f"{option} needs an Elo or an agent, as in {option} 1000 or {option} rung:7, not {text!r}.")
    return elo


def parse_exploitability(text: str, option: str, has_any: bool) -> Exploitability | None:
    """Reads `exploitability=0.3`. In a game that `has_any`, so is a plain number below 1, which is no useful Elo."""
    named = re.fullmatch(r"\s*exploitability\s*[=:<]+(.*)", text, re.IGNORECASE)
    with suppress(ValueError):
        if 0 < (most := float(named[1] if named else text)) < (math.inf if named else has_any):
            return Exploitability(most)
    if named:
        raise UsageError(f"{option} needs a number above 0, as in {option} exploitability=0.3, not {text!r}.")
    return None


def parse_anchor(name: str) -> AnchorSpec:
    return AnchorSpec(0 if name == "random" else _count(name, MAX_PLAYOUTS))


def is_ranked(text: str) -> bool:
    """Whether the text is `best` or `latest`, whose meaning changes over time."""
    return keyword_of(text) in _RANKS


def is_rung(text: str) -> bool:
    return bool(_RUNG.match(text))


def _rung(registry: Registry, text: str, game: str | None) -> RungSpec:
    reference, budget = split_budget(text)
    if budget:
        raise UsageError(f"{reference} is frozen with its own search, so it takes no {budget.key}. Leave that out.")
    if game is None:
        raise _unknown_game([text])
    rungs = rung_specs(find_ladder(registry, game))
    return rungs[_count(name_key(reference), len(rungs)) - 1]


def _unknown_game(texts: Sequence[str]) -> UsageError:
    return UsageError(f"Cannot tell the game from {' and '.join(texts)}. Name it, as in --game connect4.")


def keyword_of(text: str) -> str | None:
    word = re.split(r"[:,(]", name_key(text), maxsplit=1)[0].strip()
    return word if word in _KEYWORDS or _UCI.match(text) else None


def checkpoint_player(checkpoint: Checkpoint, budget: SearchBudget | None, defaults: PlayerDefaults) -> PlayerSpec:
    return with_budget(CheckpointSpec(checkpoint, defaults.sims, defaults.sims, timeout=defaults.timeout), budget)


def _checkpoint(registry: Registry, reference: str, game: str | None, rules: Rules | None) -> Checkpoint:
    if (key := name_key(reference)) in _RANKS:
        return ranked(registry, key, game or default_game(registry), rules)[0]
    if not (registry.runs.named(name := reference.partition("@")[0]) or registry.runs.is_in_use(name)):
        if shipped.file_of(name) or (is_export(name) and Path(name).is_file()):
            raise not_imported(name)
        if key.rstrip(":").endswith(".py"):
            raise UsageError(f"Name the class too, as in {reference.rstrip(':')}:Bot.")
        if ".py:" in key:
            raise UsageError(f"Cannot read {reference!r}. A bot is FILE.py:CLASS.")
    checkpoint = named_checkpoint(registry, reference, game)
    check_plays(checkpoint.run, game)
    return checkpoint


def _selected(
    registry: Registry, selector: str, game: str, defaults: PlayerDefaults, rules: Rules | None
) -> Sequence[PlayerSpec]:
    key = name_key(take_budget(selector)[0]).partition(",")[0].strip()
    is_count, is_runs = is_ranked(selector) and ":" in key, is_pattern(key) and ":" not in key
    if not (key == "all" or is_count or is_runs):
        return [parse_player(registry, selector, game, defaults, rules)]
    reference, budget = split_budget(selector)
    if is_runs:
        checkpoints = list(_of_runs(registry, reference, game))
    else:
        count = _count(key, 10**6) if is_count else None
        checkpoints = ranked(registry, key.partition(":")[0] if is_count else "latest", game, rules)[:count]
    return [checkpoint_player(each, budget, defaults) for each in checkpoints]


def _of_runs(registry: Registry, reference: str, game: str) -> Iterator[Checkpoint]:
    """The checkpoints of `RUN@*`, or of a reference whose run is a pattern. Runs with nothing to play are skipped."""
    name, at, iteration = reference.partition("@")
    runs = find_runs(registry, [name], game)
    for run in [run for run in runs if registry.runs.playable(run)] or runs:
        check_plays(run, game)
        if iteration == "*":
            yield from playable_checkpoints(registry, run)
        else:
            yield named_checkpoint(registry, run.name + at + iteration)


def _count(selector: str, most: int, least: int = 1) -> int:
    word, _, text = selector.partition(":")
    if (count := whole_number(text.strip())) is None or not least <= count <= most:
        example = 64 if word == "rollout" else min(5, most)
        raise UsageError(f"{selector[:40]!r} needs a number from {least} to {most:,}, as in {word}:{example}.")
    return count


def _engine(text: str, defaults: PlayerDefaults) -> EngineSpec:
    """One name for each command, however it was spaced and quoted."""
    protocol, _, command = text.partition(":")
    if _PRINTED_DIGEST.search(text):
        raise UsageError(f"{text} is how an engine is printed. To name it, give its whole command.")
    command, options = _uci_options(command) if _UCI.match(text) else (command, {})
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise UsageError(f"Cannot read the command in {text!r}: {error}.") from None
    if not words or not "".join([*words, *options.values()]).isprintable() or protocol.lower() != keyword_of(text):
        raise UsageError(f'{text!r} needs a command on one line, as in "gtp:gnugo --mode gtp" or uci:stockfish.')
    digest = engine_digest([*words, *(f"--{key}={value}" for key, value in options.items())])
    return EngineSpec(protocol.lower(), shlex.join(words), digest, defaults.timeout, tuple(options.items()))


def _uci_options(command: str) -> tuple[str, dict[str, str]]:
    """The command, and the options that follow it, as in `stockfish,nodes=100,Skill Level=3`."""
    options = dict[str, str]()
    while found := _UCI_OPTION.search(command):
        command, options = command[: found.start()], {found[1].lower(): found[2]} | options
    if not (nodes := whole_number(typed := options.pop("nodes", _DEFAULT_NODES))):
        raise UsageError(f"nodes must be a whole number above 0, not {typed[:20]!r}.")
    if limit := next((key for key in ("sims", "time") if key in options), None):
        raise UsageError(f"A UCI engine takes no {limit}. Limit its search by nodes, as in uci:stockfish,nodes=1000.")
    return command, {"nodes": str(nodes)} | dict(sorted(options.items()))


def _is_bot(text: str) -> bool:
    code = usercode.split(_PRINTED_DIGEST.sub("", text))
    return code is not None and bool(code.attribute) and not code.library and code.place.lower() not in _KEYWORDS


def _bot(text: str, defaults: PlayerDefaults) -> BotSpec:
    code = usercode.split(_PRINTED_DIGEST.sub("", text))
    assert code
    usercode.name_of(code.base)  # refuses a file whose name cannot be printed
    file = usercode.find_file(code.place)
    options = usercode.parse_options(code.options.split(",")[1:], allow_paths=True)
    reference = code._replace(place=str(file)).base if code.is_file else code.base
    spec = BotSpec(reference, file, options, bot_digest(file, options), bot_digest(file, {}), defaults.timeout)
    if (printed := _PRINTED_DIGEST.search(text)) and printed[1] != spec.digest:
        raise UsageError(
            f"{text} has been edited since, or had options that are not printed: this is {spec.name}. "
            "Leave out the hash to mean that."
        )
    return spec


def is_export(text: str) -> bool:
    return text.lower().endswith(".zero") and not _is_bot(text)
