#!/usr/bin/env bash
# Train with workers, in teams and from a judge, each from an empty compilation cache, and test the agents.
# Usage: benchmarks/ways.sh FOLDER PART, with `zero` on the PATH and the extras `gym` and `cluster`.
# The parts are a3c, duel, carts and judge.
set -euo pipefail
mkdir -p "$1"
cd "$1"
export ZERO_HOME=$PWD/home XDG_CACHE_HOME=$PWD/cache-$2

# The mean of all seats' returns together, in games of the team's two agents as they play when rated.
summed_return() {
  zero match carts-ppo carts-dqn --games 48 --seed 0 --json >match.json
  zero records gym:CartPole-v1,copies=3 --json | python -c "
import json, statistics, sys
games = json.load(sys.stdin)
last = [game for game in games if set(game['players']) == set(games[-1]['players'])]
print('Summed return:', round(statistics.fmean(sum(game['returns']) for game in last)), 'in', len(last), 'games')"
}

case $2 in
  a3c)
    zero train gym:CartPole-v1 --algo a3c --workers 2 --for 3m --no-rate --name a3c
    zero arena gym:CartPole-v1 --pool a3c --games 100 --seed 0
    ;;
  duel)
    zero train connect4 --algo ppo+dqn --for 3m --no-rate --name duel
    for each in ppo dqn; do zero match "duel-$each" random --games 400 --seed 0; done
    ;;
  carts)
    for time in 1m 5m; do
      zero train gym:CartPole-v1,copies=3 --algo ppo+dqn --for $time --no-rate --name carts
      summed_return
    done
    ;;
  judge)
    zero train gym:Pendulum-v1 --judge scripted --for 3m --no-rate --name judged
    zero arena gym:Pendulum-v1 --pool judged --games 100 --seed 0
    ;;
  *) echo "Unknown part: $2" >&2; exit 2 ;;
esac
