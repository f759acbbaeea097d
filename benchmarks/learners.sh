#!/usr/bin/env bash
# Train the learners with their presets, each run from an empty compilation cache, and test the agents.
# Usage: benchmarks/learners.sh FOLDER PART [LEARNER...], with `zero` on the PATH and the extras `gym`, `pgx`, `cluster` and `plots`.
# The parts are cartpole, pendulum, nothanks and breakout; the sweeps a2c, long and short; and figure, of the last two.
set -euo pipefail
mkdir -p "$1"
cd "$1"
part=$2
shift 2
export ZERO_HOME=$PWD/home

# try GAME TIME GAMES LEARNER [SEED] trains, and plays so many games beside `random`.
try() {
  run=$part-$4${5:+-$5}
  export XDG_CACHE_HOME=$PWD/cache-$run
  zero train "$1" --algo "$4" --for "$2" --seed "${5:-0}" --no-rate --name "$run"
  zero match "$run" random --games "$3" --seed 0
  zero ls --name "$run"
}

case $part in
  cartpole)
    for each in ${@:-muzero ppo dqn}; do
      [ "$each" = muzero ] && time=3m || time=100s
      for seed in ${SEEDS:-0 1 2}; do try gym:CartPole-v1 $time 100 "$each" "$seed"; done
    done
    ;;
  pendulum) for each in ${@:-ppo}; do try gym:Pendulum-v1 2m 100 "$each"; done ;;
  nothanks)
    for each in ${@:-ppo}; do
      try nothanks 1m 1200 "$each"
      zero records nothanks --json | python -c "
import json, sys
alone = [
    (game['returns'], game['players'].index(name))
    for game in json.load(sys.stdin)
    for name in game['players']
    if name.startswith('$run@') and game['players'].count('random') == 2
]
print('Alone against two, it came first outright in', sum(paid[seat] == 1 for paid, seat in alone), 'of', len(alone))"
    done
    ;;
  breakout)
    for each in ${@:-ppo dqn}; do
      [ "$each" = dqn ] && time=4m || time=1m
      try pgx:minatar-breakout $time 256 "$each"
    done
    ;;
  a2c) zero sweep gym:CartPole-v1 --name a2c --algo a2c --seeds 10 --for 100s && zero ls --name 'a2c-s*' ;;
  long) zero sweep connect4 --name long --vary algo=muzero,ppo --seeds "${SEEDS:-1}" --for 5m ;;
  short) zero sweep connect4 --name short --vary algo=alphazero,a2c,a3c,dqn --seeds "${SEEDS:-1}" --for 90s ;;
  figure)
    zero arena connect4 --pool 'long-*@*' --pool 'short-*@*' --precision 110 --seed 0
    for run in long-{muzero,ppo} short-{alphazero,a2c,a3c,dqn}; do zero mv "$run-s0" "${run#*-}"; done
    zero compare alphazero muzero ppo a2c a3c dqn -o learners.svg
    ;;
  *) echo "Unknown part: $part" >&2; exit 2 ;;
esac
