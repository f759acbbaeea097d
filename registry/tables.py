"""The schema as the code sees it. Only migrations create it; a test keeps the two equal. See docs/formats.md."""

from sqlalchemy import Boolean, Column, Float, ForeignKey, Index, Integer, MetaData, Table, Text, UniqueConstraint

REVISION = "0006"

metadata = MetaData()

runs = Table(
    "runs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("key", Text, nullable=False, unique=True),  # the name without letter case
    Column("origin", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("budget", Text, nullable=False),
    Column("started_from", Text),
    Column("note", Text, nullable=False),
    Column("created_at", Float, nullable=False),
    Column("heartbeat", Float, nullable=False),
    Column("rules_digest", Text, nullable=False, server_default=""),  # from `origin`, or found later
    Column("branch", Integer, nullable=False, server_default="0"),
)

metrics = Table(
    "metrics",
    metadata,
    Column("run_id", ForeignKey("runs.id"), primary_key=True),
    Column("iteration", Integer, primary_key=True),
    Column("values", Text, nullable=False),
)

checkpoints = Table(
    "checkpoints",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("run_id", ForeignKey("runs.id"), nullable=False),
    Column("iteration", Integer, nullable=False),
    Column("cost", Text, nullable=False),
    Column("path", Text, nullable=False),
    Column("sha256", Text, nullable=False),
    Column("imported_ratings", Text, nullable=False),
    Column("created_at", Float, nullable=False),
    Column("has_weights", Boolean, nullable=False, server_default="1"),
    UniqueConstraint("run_id", "iteration"),
)

tags = Table(
    "tags",
    metadata,
    Column("key", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("checkpoint_id", ForeignKey("checkpoints.id"), nullable=False),
)

pools = Table(  # a row for each rating list
    "pools",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("game", Text, nullable=False),
    Column("rules_version", Integer, nullable=False),
    Column("opening", Text, nullable=False),
    Column("seats", Integer, nullable=False, server_default="2"),
    Column("ladder", Text),  # the index of the ladder that its ratings were last fitted to
    Column("rules_digest", Text, nullable=False, server_default=""),
    Column("checked_with", Text),  # the fingerprint of the code under which its games were last played again
    Column("stake", Float),  # the stake of the last fit, in a game with stakes
    UniqueConstraint("game", "rules_version", "rules_digest", "opening"),
)

sources = Table("sources", metadata, Column("name", Text, primary_key=True), Column("reference", Text, nullable=False))

run_sources = Table(
    "run_sources",
    metadata,
    Column("uid", Text, primary_key=True),  # of the run's origin
    Column("name", Text, primary_key=True),
    Column("reference", Text, nullable=False),
    Column("file", Text, nullable=False),
)

players = Table(
    "players",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("pool_id", ForeignKey("pools.id"), nullable=False),
    Column("checkpoint_id", ForeignKey("checkpoints.id")),
    Column("sims", Integer),
    Column("name", Text),
    Column("version", Integer, nullable=False),
    Index("players_by_pool", "pool_id"),
)

games = Table(
    "games",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("pool_id", ForeignKey("pools.id"), nullable=False),
    Column("players", Text, nullable=False),
    Column("returns", Text, nullable=False),
    Column("sample", Integer, nullable=False),
    Column("opening", Text, nullable=False),
    Column("moves", Text, nullable=False),
    Column("ending", Text, nullable=False),
    Column("played_at", Float, nullable=False),
    # A fit reads this index alone, and never the moves.
    Index("games_for_fits", "pool_id", "players", "returns", "sample"),
)

ratings = Table(
    "ratings",
    metadata,
    Column("player_id", ForeignKey("players.id"), primary_key=True),
    Column("elo", Float),
    Column("low", Float),
    Column("high", Float),
    Column("games", Integer, nullable=False),
    Column("gain", Text),  # of a checkpoint, on the one with half its training
)

complete_pairings = Table(  # two players that have played every game that they can
    "complete_pairings",
    metadata,
    Column("player_id", ForeignKey("players.id"), primary_key=True),
    Column("opponent_id", ForeignKey("players.id"), primary_key=True),
)

studies = Table(
    "studies",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("game", Text, primary_key=True),
    Column("rules_version", Integer, primary_key=True),
    Column("rules_digest", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("result", Text, nullable=False),
    Column("created_at", Float, nullable=False),
)
