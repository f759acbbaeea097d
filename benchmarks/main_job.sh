#!/usr/bin/env bash
# Train three games from an empty home and an empty compilation cache, then check each agent. About 20 minutes.
# Usage: benchmarks/main_job.sh FOLDER, with `zero` and its extra `plots`, its `python` and GNU Go on the PATH.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
mkdir "$1"
cd "$1"
export ZERO_HOME=$PWD/home XDG_CACHE_HOME=$PWD/cache TIMEFORMAT='(%0R s of wall time)'

run() {
  echo "\$ $*"
  time "$@"
}

run zero train tictactoe --for 1m
for sims in 32 0; do
  run python "$here/never_loses.py" tictactoe-1 --sims $sims || true
done

run zero train connect4 --for 5m
mistakes=$here/../../shared/tools/connect4_mistakes.py
if [ -f "$mistakes" ]; then
  run python "$mistakes" connect4-1
fi

run zero train go9 --for 5m
run zero arena go9 --pool 'go9-1@*' --precision 100
run zero ls
zero compare go9-1 -o strength.svg
run zero match go9-1 gnugo:10 --sims 64 --games 100 --seed 0

# An export answers the positions of 100 stored games exactly as the original does.
zero export go9-1 -o go9.zero
zero import go9.zero --home other
zero records go9 --format csv | awk -F, 'NR > 1 && NR <= 101 { print $4, $5 }' | cut -d ' ' -f 1-30 >positions.txt
for home in home other; do
  zero analyze go9-1 --positions positions.txt --json --home $home >$home.json
done
run cmp home.json other.json
