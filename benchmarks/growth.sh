#!/usr/bin/env bash
# Train for 20 minutes in three ways, and rate each run's last checkpoint. A run compiles its own code.
# Usage: benchmarks/growth.sh FOLDER GAME SEED [WAY...], with `zero` and GNU time on the PATH.
# Ways: extended (from 2 to 6 to 20 minutes), planned, and fixed (4 blocks of 24 channels for the whole run).
set -euo pipefail
mkdir -p "$1"
cd "$1"
game=$2 seed=$3
shift 3
export ZERO_HOME=$PWD/home

train() {
  XDG_CACHE_HOME=$PWD/cache-$run command time -f 'Peak memory: %M kB' \
    zero train "$game" --name "$run" --seed "$seed" --no-rate "$@"
}

for way in ${*:-extended planned fixed}; do
  run=$game-$way-$seed
  case $way in
    extended) for time in 2m 6m 20m; do train --for $time; done ;;
    planned) train --for 20m ;;
    fixed) train --for 20m --set blocks=4 --set channels=24 --set max_sims=0 ;;
    *) echo "Unknown way: $way" >&2; exit 2 ;;
  esac
  zero arena "$game" --pool "$run" --precision 40 --seed 0
done
