#!/usr/bin/env bash
# How the shipped ladders were made. Running it again gives other rungs, and so another scale: a released ladder is
# only ever extended, by `zero ladder GAME --name GAME --build RUN...`.
# Usage: benchmarks/ladders.sh FOLDER GAME, with `zero` on the PATH and no ladder of that game in the package.
# go9 needs gnugo, katago and FOLDER/b6.bin.gz (see docs/engines.md), and connect4 needs `pip install bitbully`.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
game=$2
cd "$1"
export ZERO_HOME=$PWD/$game

# train ALGORITHM SEED TIME [FLAGS]
train() { zero train "$game" --algo "$1" --seed "$2" --for "$3" --no-rate --name "$game-$1-$2" "${@:4}"; }
build() { zero ladder "$game" --name "$game" --build "$@"; }
katago_at() {
  sed "s/^maxVisits.*/maxVisits = $1/" "$here/../examples/katago.cfg" >"katago-$1.cfg"
  echo "gtp:katago gtp -config katago-$1.cfg -model b6.bin.gz"
}

# Some networks of PPO and MuZero take nearly 1 MB, so only one checkpoint of those is offered.
case $game in
connect4)
  train alphazero 1 6m && train alphazero 2 90s && train ppo 3 1m && train muzero 4 90s
  zero import connect4-reference
  build connect4-alphazero-1,sims=256 connect4-{alphazero-2,ppo-3,muzero-4,reference}
  zero ladder connect4 --landmark "perfect play=$here/perfect_connect4.py:Perfect" --precision 12
  ;;
caro)
  train alphazero 1 4m && train ppo 3 90s && train muzero 4 90s
  zero import caro-reference
  build caro-{alphazero-1,ppo-3,muzero-4@2} caro-reference,sims=256
  ;;
go7)
  train alphazero 1 6m && train alphazero 2 2m && train ppo 3 90s && train alphazero 4 9m --from go7-alphazero-1
  build go7-{alphazero-1,alphazero-2,ppo-3@5,alphazero-4}
  ;;
go9)
  train alphazero 0 10m && train alphazero 1 8m && train alphazero 7 9m && train ppo 5 4m
  zero import go9-reference
  build go9-{alphazero-{0,1,7},ppo-5@{1,2,3,4},reference} go9-reference,sims=80
  for level in 1 5 10; do zero ladder go9 --landmark "GNU Go level $level=gnugo:$level"; done
  zero ladder go9 --landmark "KataGo b6 at 1 visit=$(katago_at 1)" --landmark "KataGo b6 at 16 visits=$(katago_at 16)"
  zero import go9-reference-v2
  build go9-reference-v2 --seed 0
  ;;
esac
zero ladder "$game" -o "$game.ladder"
