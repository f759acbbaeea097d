#!/usr/bin/env bash
# Train games from outside with their default presets, from an empty compilation cache, and play `random`.
# Usage: benchmarks/own_games.sh FOLDER [TIME [GAME...]], with `zero` on the PATH and all three library extras.
set -euo pipefail
examples=$(cd "$(dirname "$0")/../examples" && pwd)
mkdir -p "$1"
cd "$1"
export ZERO_HOME=$PWD/home XDG_CACHE_HOME=$PWD/cache
time=${2:-5m}
shift $(($# < 2 ? 1 : 2))
[ $# -gt 0 ] || set -- pgx:othello openspiel:mancala boxes.py:Boxes pig.py:Pig pig.py:Pig,seats=3

for game in "$@"; do
  [[ $game == *.py:* ]] && game=$examples/$game
  zero train "$game" --for "$time" --no-rate
  zero match latest random --game "$game" --games 240 --seed 0
done
