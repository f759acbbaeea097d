#!/usr/bin/env bash
# Put GNU Go on the scale of the go9 run, and rate exported agents in two new homes. About 15 minutes.
# Usage: benchmarks/one_scale.sh FOLDER, after main_job.sh has filled that folder.
set -euo pipefail
cd "$1"
export ZERO_HOME=$PWD/home XDG_CACHE_HOME=$PWD/cache

zero match go9-1 gnugo:10 --games 64 --seed 0
zero arena go9 --pool latest:5 --pool gnugo:10 --seed 0
zero show go9-1
zero ls

# travel GAME FLAGS: rate the run's agent at home, then in two homes that have nothing but its export.
travel() {
  zero arena "$@" --pool "$1-1" --seed 0
  zero export "$1-1" -o "$1.zero"
  for seed in 1 2; do
    zero import "$1.zero" --home "home-$seed"
    zero arena "$@" --pool "$1-1" --seed $seed --home "home-$seed"
  done
}
travel connect4 --precision 150
travel go9
