#!/usr/bin/env bash
# Rate one agent on its ladder at several budgets, each in a home of its own.
# Usage: benchmarks/more_time.sh FOLDER GAMES BUDGET..., as in `more_time.sh out 176 sims=32 time=0.03s`.
set -euo pipefail
folder=$1 games=$2
shift 2
for budget in "$@"; do
  export ZERO_HOME=$folder/$budget
  zero import go9-reference
  zero arena go9 --pool "go9-reference,$budget" --games "$games" --seed 0
done
