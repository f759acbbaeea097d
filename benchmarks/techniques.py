"""What each technique is worth: train without it for the same time, then play the preset.

python benchmarks/techniques.py GAME [--for 3m] [--games 200], in a home folder of its own.
"""

import argparse

from zero.arena.duel import run_match
from zero.durations import parse_duration
from zero.registry import Registry
from zero.registry.records import Rating
from zero.trainer.loop import train
from zero.trainer.plan import Request

WITHOUT = {
    "preset": {},
    "another-seed": {},  # shows how much two runs differ by chance
    "plain-convolutions": {"network": "resnet", "channels": 24},
    "adamw": {"optimiser": "adamw", "learning_rate": 0.003},
    "large-batches": {"batch_size": 512},
    "soft-policy-targets": {"value_scale": 0.3},
    "no-owners": {"owner_weight": 0},
    "results-alone": {"value_lambda": 1},
    "no-random-moves": {"random_early": 0, "random_later": 0},
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game")
    parser.add_argument("--for", dest="seconds", type=parse_duration, default=180)
    parser.add_argument("--games", type=int, default=200)
    parser.add_argument("--only", nargs="+", choices=WITHOUT, default=list(WITHOUT)[1:])
    arguments = parser.parse_args()
    registry, game = Registry(), arguments.game
    for name in ("preset", *arguments.only):
        run, seed = f"{game}-{name}", int(name == "another-seed")
        # One iteration first, so that every timed run finds its code compiled.
        for each, iterations in ((f"{run}-warm-up", 1), (run, None)):
            train(
                registry, Request(game, each, arguments.seconds, iterations, seed, settings=WITHOUT[name], rate=False)
            )
        if name != "preset":
            match = run_match(registry, run, f"{game}-preset", games=arguments.games, seed=0)
            print(f"{name}: {Rating(match.elo, match.elo_low, match.elo_high)} Elo", flush=True)
