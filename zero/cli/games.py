from zero.cli.options import Home, Json
from zero.cli.output import print_json, print_table
from zero.games.catalog import GAMES


def command(json: Json = False, home: Home = None) -> None:
    """List the games.

    Example: zero games
    """
    if json:
        print_json(
            [{"game": name, "summary": entry.summary, "options": entry.options} for name, entry in GAMES.items()]
        )
        return
    options = {
        name: ",".join(f"{key}={value:g}" for key, value in entry.options.items()) for name, entry in GAMES.items()
    }
    print_table(
        [("game", "rules", "options"), *((name, entry.summary, options[name]) for name, entry in GAMES.items())]
    )
