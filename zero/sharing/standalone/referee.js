/** The dead stones and the score of a position in Go, as `assess` in `playing/go_referee.py` finds them. */
function assess(stones, ownership, komi, { sure, least_filled }) {
  const size = Math.sqrt(stones.length);
  const neighbours = cellsAround(size, size);
  const isDead = (point) => (1 - 2 * stones[point]) * sum([...chainAt(neighbours, stones, point)].map((each) => ownership[each])) < 0;
  const dead = [...stones.keys()].filter((point) => stones[point] !== EMPTY && isDead(point));
  const area = areaOf(neighbours, stones.map((seat, point) => (dead.includes(point) ? EMPTY : seat)));
  const [lead, doubtful] = [sum(area) - komi, sum(area.map((side, point) => side * ownership[point] < sure))];
  const atBest = (side) => sum([...ownership].map((each) => (side * each < -sure ? -1 : 1))) - side * komi;
  const isFilled = sum(stones.map((seat) => seat !== EMPTY)) / stones.length >= least_filled;
  const isSettled = !doubtful || doubtful < Math.min(Math.abs(lead) / 2, size);
  return { stones, dead, lead, isFilled, isSettled, isHopeless: (seat) => isFilled && atBest(1 - 2 * seat) < 0 };
}
