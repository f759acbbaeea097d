#!/usr/bin/env bash
# Put GNU Go on the scale of the go9 run, and rate one exported agent in two new homes. About 10 minutes.
# Usage: benchmarks/one_scale.sh FOLDER, after main_job.sh has filled that folder.
set -euo pipefail
cd "$1"
export ZERO_HOME=$PWD/home XDG_CACHE_HOME=$PWD/cache

zero match go9-1 gnugo:10 --games 64 --seed 0
zero arena go9 --pool latest:5 --pool gnugo:10 --games 0
zero show go9-1

zero export connect4-1 -o connect4.zero
for seed in 1 2; do
  zero import connect4.zero --home "home-$seed"
  zero arena connect4 --pool connect4-1 --precision 120 --seed $seed --home "home-$seed"
done
