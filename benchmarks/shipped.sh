#!/usr/bin/env bash
# Make the newest agents that come with zero, each from an empty compilation cache, and write them to
# zero/players/shipped. The older ones came from this script at commit 24034a3.
# Usage: benchmarks/shipped.sh FOLDER [GAME...], with `zero` and GNU time on the PATH.
set -euo pipefail
shipped=$(cd "$(dirname "$0")/../zero/players/shipped" && pwd)
mkdir -p "$1"
cd "$1"
shift
export ZERO_HOME=$PWD/home
declare -A time=([connect4]="5m 20m" [caro]=20m [go9]=2h)  # a second time extends the run

for game in ${@:-${!time[@]}}; do
  run=$game-reference-v2
  export XDG_CACHE_HOME=$PWD/cache-$run
  for total in ${time[$game]}; do
    command time -f 'Peak memory: %M kB' zero train "$game" --for "$total" --no-rate --seed 0 --name "$run"
  done
  zero arena "$game" --pool "$run" --precision 60 --seed 0
  zero arena "$game" --pool "$run@*" --precision 200 --seed 0  # the curve that its file carries
  zero export "$run" -o "$shipped/$run.zero"
done
