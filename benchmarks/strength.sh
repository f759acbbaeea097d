#!/usr/bin/env bash
# Train with the presets, each run from an empty compilation cache, and test the agents.
# Usage: benchmarks/strength.sh FOLDER PART..., with `zero`, its `python` and GNU time on the PATH.
# Parts, with their minutes: connect4-20m (23), caro-20m (27), caro-sizings (13), caro-baseline (24),
# connect4-baseline (8), go9-baseline (10).
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1"
cd "$1"
shift
export ZERO_HOME=$PWD/home

# train GAME TIME makes the run GAME-TIME, unless it is there already.
train() {
  run=$1-$2
  XDG_CACHE_HOME=$PWD/cache-$run command time -f 'Peak memory: %M kB' \
    zero train "$1" --for "$2" --no-rate --seed 0 --name "$run"
}

mistakes() {
  python "$here/../../shared/tools/connect4_mistakes.py" "$run" --sims "$1"
}

# baseline TIME SIZING... plays the newest run against the best of these sizings.
baseline() {
  python "$here/versus_baseline.py" "$run" --for "$1" $(shift; printf -- '--sizing %s ' "$@")
}

for part in "$@"; do
  case $part in
    connect4-20m) train connect4 20m; mistakes 600 ;;
    caro-20m) train caro 20m; python "$here/caro_tactics.py" "$run" ;;
    caro-sizings) train caro 2m; baseline 2m 2,16,32,64,0.003 2,16,128,256,0.003 2,32,32,64,0.001 1,16,16,32,0.001 ;;
    caro-baseline) train caro 2m; baseline 20m 2,32,32,64,0.001 ;;
    connect4-baseline) train connect4 2m; baseline 2m 2,32,32,64,0.001 2,16,128,128,0.003 ;;
    go9-baseline) train go9 2m; baseline 2m 2,32,16,64,0.001 2,16,16,64,0.003 ;;
    *) echo "Unknown part: $part" >&2; exit 2 ;;
  esac
done
