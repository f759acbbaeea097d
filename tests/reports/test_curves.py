import pytest

from helpers import add_run, snapshot, zero

pytestmark = pytest.mark.usefixtures("two_runs")


def test_milestones_in_words():
    assert [each["text"] for each in zero("show", "FAST", "--json").json["milestones"]] == [
        "first beat random at iteration 1, after 10s (0.0056 core-hours)",
        "first beat rollout:256 at iteration 2, after 20s (0.011 core-hours)",
        "has not beaten gnugo:1 yet",
    ]
    assert zero("show", "fresh", "--json").json["milestones"] == []


@pytest.mark.parametrize(
    ("x", "end"), {"time": "3m10s", "iterations": "19", "games": "1900", "device-hours": "0.11"}.items()
)
def test_show_draws_a_rising_curve_within_80_columns(x, end):
    lines = zero("show", "fast", "--x", x).out.splitlines()
    columns = [line.index("●") for line in lines if "●" in line]
    assert len(columns) == 4 and columns == sorted(columns, reverse=True) and columns[0] == 79
    axis = next(number for number, line in enumerate(lines) if "└" in line)
    assert lines[axis + 1].split()[-1] == end and max(map(len, lines)) <= 80
    assert "channels=400" in "".join(lines) and "3m10s on 2 x CPU core" in "".join(lines)


@pytest.mark.parametrize(
    ("target", "iterations"),
    [("600", [16, 2, None]), ("rollout:256", [None, 2, None]), ("slow@4", [4, 1, None]), ("gnugo:1", [None] * 3)],
)
def test_reach(target, iterations):
    rows = zero("ls", "--reach", target, "--json").json
    assert [(row["iteration"], row["reached"]) for row in rows] == [
        *((n, n is not None) for n in iterations[:2]),
        (None, None),
    ]
    assert zero("ls", "--reach", target).out.count("not yet") == iterations[:2].count(None)


def test_reaching_an_exploitability_leaves_out_the_games_that_have_none(registry):
    words = ("ls", "--reach", "exploitability=0.5", "--json")
    assert "No run here has recorded its exploitability" in zero(*words).err
    for checkpoint, value in zip(add_run(registry, "cards", "nothanks"), (0.9, 0.4, 0.2), strict=True):
        registry.runs.add_metrics(checkpoint.run, checkpoint.cost.iteration, {"exploitability": value})
    assert [(row["run"], row["iteration"]) for row in zero(*words).json] == [("cards", 2)]


@pytest.mark.parametrize(
    ("flags", "runs"),
    [
        ("--sort elo", "fast slow fresh"),
        ("--sort time", "fresh slow fast"),
        ("--sort name", "fast fresh slow"),
        ("--sort time --reach 600", "fast slow fresh"),
        ("--name F*", "fast fresh"),
        ("--status stopped", "fresh"),
        ("--algo ppo", ""),
    ],
)
def test_ls_sorts_and_filters(flags, runs):
    assert [row["run"] for row in zero("ls", *flags.split(), "--json").json] == runs.split()


def test_other_sims_are_another_player():
    assert {row["elo"] for row in zero("ls", "--sims", 0, "--json").json} == {None}
    assert "--sims 0" in zero("ls", "--sims", 0).out and "sims" in zero("ls", "--sims", 0).out.splitlines()[0]


def test_compare():
    result = zero("compare", "slow", "fast", "--json").json
    elos = [(at["cost"], *(row["elo"] for row in at["checkpoints"].values())) for at in result["equal_cost"]]
    assert elos == [(40, 300, 800), (80, 450, 1200), (160, 600, 1200)]
    assert result["differences"] == {"channels": {"slow": 150, "fast": 400}}
    text = zero("compare", "slow", "fast", "fresh").out
    assert all(words in text for words in ("A: slow", "B: fast", "1200 ±120 @8", "channels", "fresh is unrated"))


def test_tags_name_checkpoints_and_notes_stay_text():
    note = "[bold]wide[/] <b>net</b> '; DROP TABLE runs; --"
    assert zero("tag", "fast@2", "Champ", "--note", note, "--json").json == {
        "tags": {"Champ": "fast@2"},
        "notes": {"fast": note},
    }
    assert note in zero("show", "fast").out and "Champ (fast@2)" in zero("show", "fast").out
    assert zero("tag", "champ", "second", "--json").json["tags"]["second"] == "fast@2"
    assert zero("tag", "slow", "champ", "--json").json["tags"] == {"champ": "slow@16", "second": "fast@2"}
    assert zero("tag", "--delete", "CHAMP", "--json").json["tags"] == {"second": "fast@2"}
    assert zero("tag", "fast", "--note", "", "--json").json["notes"] == {}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("show fats", "Did you mean 'fast'"),
        ("show fast --x hours", "Did you mean 'device-hours'"),
        ("compare fast other", "share no scale"),
        ("ls --sort eloo", "Did you mean 'elo'"),
        ("ls --reach nan", "needs an Elo or an agent"),
        ("ls --reach rollout:7", "--pool rollout:7"),
        ("tag fast slow", "There is a run called"),
        ("tag fast best", "already means something"),
        ("tag fast", "zero tag AGENT TAG"),
        ("tag fast good --note \x1b[2J", "control character"),
        ("tag --delete none", "no tags"),
        ("records connect4 --format sgf", "--format pgn"),
        ("records connect4 --format xls", "Choose from: pgn, sgf, csv"),
        ("report caro", "zero train caro"),
    ],
)
def test_wrong_calls(registry, tmp_path, words, message):
    add_run(registry, "other", "go9")
    before = snapshot(tmp_path)
    status, out, err = zero(*words.split(" "))
    assert (status, out) == (2, "") and message in err and snapshot(tmp_path) == before
