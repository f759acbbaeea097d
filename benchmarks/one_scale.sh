#!/usr/bin/env bash
# Train with rating on, then rate the exported agent in three homes that have nothing else. No code is compiled yet
# when the run starts, or when the first of those homes does.
# Usage: benchmarks/one_scale.sh FOLDER GAME TIME, with `zero` on the PATH.
set -euo pipefail
mkdir "$1"
cd "$1"
export TIMEFORMAT='(%0R s of wall time)'

export ZERO_HOME=$PWD/home XDG_CACHE_HOME=$PWD/cache
time zero train "$2" --for "$3" --name agent --seed 9  # no rung has that seed
zero show agent
zero export agent -o agent.zero

export XDG_CACHE_HOME=$PWD/other-cache
for seed in 1 2 3; do
  export ZERO_HOME=$PWD/home-$seed
  time (zero import agent.zero && zero arena "$2" --pool agent --seed $seed)
done
