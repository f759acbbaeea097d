#!/usr/bin/env bash
# Make the agents that come with zero, each from an empty compilation cache, and write them to zero/players/shipped.
# Usage: benchmarks/shipped.sh FOLDER [GAME...], with `zero` and GNU Go on the PATH. All three take about 45 minutes.
set -euo pipefail
shipped=$(cd "$(dirname "$0")/../zero/players/shipped" && pwd)
mkdir -p "$1"
cd "$1"
shift
export ZERO_HOME=$PWD/home
declare -A time=([connect4]=5m [caro]=10m [go9]=20m)

for game in ${@:-connect4 caro go9}; do
  run=$game-reference
  export XDG_CACHE_HOME=$PWD/cache-$run
  zero train "$game" --for "${time[$game]}" --name "$run"
  [ "$game" = go9 ] && opponent=gnugo:10 || opponent=rollout:1024
  zero match "$run" $opponent --games 40 --seed 0
  zero export "$run" -o "$shipped/$run.zero"
done
zero ls
