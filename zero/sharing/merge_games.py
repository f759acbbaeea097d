"""Adding another home's rated games to this one's, with none counted twice."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from zero.arena.openings import describe_openings, sample_of
from zero.arena.rating.rating_list import RatingList
from zero.errors import ZeroError
from zero.games.seeded_play import seeded_play
from zero.players.rules import load_game
from zero.players.spec import AnchorSpec
from zero.registry import Registry
from zero.registry.identities import PlayerIdentity
from zero.registry.records import Checkpoint, PlayedGame, RatingListKey
from zero.sharing.bundle import RatingListRecord


def merge_games(registry: Registry, record: RatingListRecord, checkpoints: Mapping[int, Checkpoint]) -> int:
    """Add a rating list's games, and return how many are new. `checkpoints` maps the source's ids to local ones."""
    record = replace(record, key=_key_here(registry, record, checkpoints))
    results, list_id = registry.results, registry.results.open_list(record.key)
    identities = {
        id_: replace(each, checkpoint_id=each.checkpoint_id and checkpoints[each.checkpoint_id].id).without_secrets()
        for id_, each in record.players.items()
        if each.checkpoint_id is None or each.checkpoint_id in checkpoints
    }
    ids = dict(zip(identities, results.enter(list_id, list(identities.values())), strict=True))
    theirs = [(game, at) for game, at in record.games if ids.keys() >= {*game.players}]
    stored, missing = results.dated_games(list_id), results.missing_games(list_id, theirs, ids)

    # Two homes play the very same game if they give deterministic players the same opening.
    positions, seen = _positions(registry, record.key, missing), {(game.players, game.sample) for game, _ in stored}
    new = []
    for game, at in missing:
        players, sample = tuple(ids[each] for each in game.players), game.sample
        if game.opening in positions and sample == sample_of({*game.players}, positions[game.opening]):
            sample = sample_of({*players}, positions[game.opening])
            if (players, sample) in seen:
                continue
        new.append((replace(game, players=players, sample=sample), at))
    results.add_dated_games(list_id, new)
    complete = {(ids[a], ids[b]) for a, b in record.complete if ids.keys() >= {a, b}}
    for pairing in complete - results.complete_pairings(list_id):
        results.add_complete_pairing(*pairing)
    if new:
        results.set_checked_with(list_id, None)
    _refit(registry, list_id, record)
    return len(new)


def _key_here(registry: Registry, record: RatingListRecord, checkpoints: Mapping[int, Checkpoint]) -> RatingListKey:
    """The local key of a list. Earlier releases stored no rules digest, but this home's runs may have one by now."""
    played = {each.checkpoint_id for each in record.players.values()}
    runs = {each.run.id for id_, each in checkpoints.items() if id_ in played}
    digests = {run.rules_digest for run in registry.runs.all() if run.id in runs}
    is_found = not record.key.rules_digest and len(digests) == 1 and not registry.results.lists_of(record.key.rules)
    return replace(record.key, rules_digest=digests.pop()) if is_found else record.key


def _positions(registry: Registry, key: RatingListKey, games: Sequence[tuple[PlayedGame, float]]) -> dict[str, str]:
    """Each opening's position. Empty without the rules, and a game that both homes played then counts twice."""
    if not games or key.seats == 1:
        return {}
    try:
        game = load_game(registry, key.game)
        has_its_moves = not key.rules_digest or key.rules_digest.startswith(seeded_play(game).digest)
        is_comparable = game.rules_version == key.rules_version and has_its_moves and not game.chance
        return describe_openings(game, {each.opening for each, _ in games}) if is_comparable else {}
    except ZeroError:
        return {}


def _refit(registry: Registry, list_id: int, record: RatingListRecord) -> None:
    """Refit the ratings. A list without a ladder keeps its home's own scale, until games against rungs anchor it."""
    key, ladder = record.key, registry.results.ladders().get(list_id)
    if ladder.self_built if ladder else record.has_ladder:  # the import may have raised it, or replaced it
        found = registry.ladders.for_rules(key.rules)
        ladder = found if found and found.conditions.opening == key.opening else None
    rating_list = RatingList(registry, list_id, ladder)
    rungs = [PlayerIdentity.of_rung(name, rung) for name, rung in ladder.named_rungs.items()] if ladder else []
    rating_list.enter([AnchorSpec().identity, *rungs])
    rating_list.refit()
