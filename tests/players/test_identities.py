"""Players are known by their content, and their names can be shared."""

import shutil
import sys
import zipfile
from pathlib import Path

import pytest

import zero as api
from helpers import FIXTURES, zero
from zero.players.parse import parse_player
from zero.registry import Registry

BOT = "import helper\n\nclass Bot:\n    def __init__(self, **options): pass\n    def move(self, position):\n"
BOT += "        return position.legal[helper.PLACE]\n"


def write_bot(folder=".", place=0):
    Path(folder).mkdir(exist_ok=True)
    Path(folder, "bot.py").write_text(BOT)
    Path(folder, "helper.py").write_text(f"PLACE = {place}")


def track(name, player, game="tictactoe"):
    Path("weights").write_text(name)
    with api.track(game, player, name=name) as run:
        run.log(games=1)
        run.checkpoint("weights")


def first_move(agent):
    Path("start").write_text("-")
    return zero("analyze", agent, "--positions", "start", "--json").json[0]["move"]


def test_a_bot_whose_helper_is_edited_is_another_player(registry):
    write_bot()
    before = parse_player(registry, "bot.py:Bot").identity
    write_bot("moved")
    assert parse_player(registry, "moved/bot.py:Bot").identity == before
    write_bot(place=-1)
    assert parse_player(registry, "bot.py:Bot").identity != before


@pytest.mark.parametrize("changed", ["program", "engine.cfg"])
@pytest.mark.parametrize("flag", ["-config ", "--config="])
def test_an_engine_whose_files_change_is_another_player(registry, changed, flag):
    for name in ("program", "engine.cfg"):
        Path(name).write_text("one")
        Path(name).chmod(0o755)
    before = parse_player(registry, f"gtp:./program {flag}engine.cfg").identity
    assert parse_player(registry, f"gtp:{Path('program').absolute()} {flag}./engine.cfg").identity == before
    assert parse_player(registry, f"gtp:./program {flag}engine.cfg --visits 2").identity != before
    Path(changed).write_text("two")
    assert parse_player(registry, f"gtp:./program {flag}engine.cfg").identity != before


def test_timed_players_of_two_machines_stay_apart(trained, home, monkeypatch):
    shutil.copytree(home, "other")
    words = ("match", "first,time=0.01s", "random", "--games", 2)
    assert zero(*words).status == 0
    with monkeypatch.context() as patch:
        patch.setattr("zero.registry.identities.machine_id", lambda: "abc123")
        assert zero(*words, "--home", "other").status == 0
    assert zero("import", "other").status == 0
    names = {name for each in zero("records", "tictactoe", "--json").json for name in each["players"] if "move" in name}
    assert names == {"first@4 (0.01s a move)", "first@4 (0.01s a move on abc123)"}
    rows = zero("arena", "tictactoe", "--pool", "first,time=0.01s", "--games", 0, "--json").json
    assert next(row["rated_games"] for row in rows if row["run"]) == 2


def test_two_projects_with_a_class_of_one_name_each_play_their_own(registry, home):
    for name, place in (("a", 0), ("b", -1)):
        write_bot(name, place)
        track(name, f"{name}/bot.py:Bot")
    assert [first_move("a"), first_move("b")] == ["a1", "c3"]

    # An import does not fall back on the other project's class.
    assert zero("export", "a", "-o", "a.zero").status == zero("export", "b", "-o", "b.zero").status == 0
    zero("import", "b.zero", "--network", "b/bot.py:Bot", "--home", "other")
    zero("import", "a.zero", "--home", "other")
    assert "is the bot.py:Bot of b" in zero("match", "a", "random", "--home", "other").err


def test_a_tracked_run_whose_class_is_edited_is_rated_anew(registry):
    def rated_games(games):
        assert zero("match", "mine", "random", "--games", games).status == 0
        return zero("ls", "--json").json[0]["rated_games"]

    write_bot()
    track("mine", "bot.py:Bot")
    assert rated_games(4) == 4
    write_bot(place=-1)
    assert rated_games(2) == 2 and first_move("mine") == "c3"
    write_bot()
    Path("bot.py").write_text(f"{BOT}\ndef train():\n    pass\n")
    assert rated_games(2) == 6


def everything_shared(run, game, home):
    commands = [("export", run, "--format", "run", "-o", "run.zero"), ("report", "-o", "report.html")]
    commands += [("records", game, "-o", f"games.{kind}") for kind in ("pgn", "csv", "sgf")]
    commands += [("show", run, "--json"), ("compare", run, "--json"), ("records", game, "--json")]
    results = [zero(*words, "--home", home) for words in commands]
    assert [each.err for each in results if each.status] == []
    with zipfile.ZipFile("run.zero") as packed:
        texts = [packed.read("run.json").decode(), *(each.out for each in results[-3:])]
    return "".join([*texts, *(each.read_text() for each in (*Path().glob("games.*"), Path("report.html")))])


def test_nothing_for_sharing_holds_a_command_or_a_path(home, tmp_path):
    write_bot("hidden-folder")
    track("mine", "hidden-folder/bot.py:Bot", "caro")
    track("unrated", "hidden-folder/bot.py:Bot", "caro")
    engine = f"gomocup:{sys.executable} {FIXTURES / 'engine.py'} gomocup none 0 --api-key hunter2"
    bot = f"hidden-folder/bot.py:Bot,book={tmp_path / 'weights'},token=hunter2,depth=3"
    for other in (engine, bot):
        assert zero("match", "mine", other, "--games", 2).status == 0
    shutil.copytree(home, "hidden-home")
    shared = everything_shared("mine", "caro", "hidden-home")
    assert "gomocup:python" in shared and "bot.py:Bot,depth=3 (" in shared
    assert [each for each in ("hunter2", "hidden-", str(tmp_path), str(FIXTURES)) if each in shared] == []


@pytest.mark.parametrize("source", ["home", "run file"])
def test_nor_does_it_for_games_that_were_stored_earlier(source):
    if source == "home":
        shutil.unpack_archive(FIXTURES / "release-0.2.0" / "home.zip", "old")
        assert "private" not in zero("records", "tictactoe", "--home", "old").out
    else:
        shutil.unpack_archive(FIXTURES / "release-0.2.0" / "exports.zip")
        assert zero("import", "five-run.zero", "--home", "old").status == 0
    for run in Registry("old").runs.all():  # the report would replay their games
        if run.game != "caro":
            Registry("old").runs.end(run, "removed")
    shared = everything_shared("five", "caro", "old")
    assert "gomocup:python3 (" in shared and "hunter2" not in shared and "/private" not in shared
