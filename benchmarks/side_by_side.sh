#!/usr/bin/env bash
# Train this code for 5 minutes and the first release for 10, each from an empty compilation cache, and let them play.
#   git worktree add ../release 24034a3
#   benchmarks/side_by_side.sh FOLDER ../release SEED [GAME...]
# It needs `zero`, its `python` and GNU time on the PATH, and takes 17 minutes a game. Finished runs are not repeated.
set -euo pipefail
release=$(cd "$2" && pwd) seed=$3
mkdir -p "$1"
cd "$1"
shift 3
export ZERO_HOME=$PWD/home

# train RUN TIME COMMAND...
train() {
  XDG_CACHE_HOME=$PWD/cache-$1 command time -f "$1: peak memory %M kB" \
    "${@:3}" train "$game" --name "$1" --for "$2" --seed "$seed" --no-rate
}

for game in ${*:-go9 caro connect4 pgx:othello}; do
  old=${game#*:}-release-$seed new=${game#*:}-$seed
  if [ ! -e "$old.zero" ]; then
    first=(env PYTHONPATH="$release" ZERO_HOME="$PWD/release-home" python -m zero)
    train "$old" 10m "${first[@]}"
    "${first[@]}" export "$old" -o "$old.zero"
  fi
  zero import "$old.zero"
  train "$new" 5m zero
  zero match "$new" "$old" --sims 32 --games 400 --seed 0
done
