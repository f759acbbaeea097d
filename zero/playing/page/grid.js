// Boards as flat lists of pieces, the bottom row first.
const EMPTY = -1;

/** For each cell, the cells that lie these steps away, as far as they are on the board. */
function cellsAround(rows, columns, steps = [[0, 1], [0, -1], [1, 0], [-1, 0]]) {
  return Array.from({ length: rows * columns }, (_, cell) =>
    steps
      .map(([up, right]) => [Math.floor(cell / columns) + up, (cell % columns) + right])
      .filter(([row, column]) => row >= 0 && row < rows && column >= 0 && column < columns)
      .map(([row, column]) => row * columns + column),
  );
}

/** Those cells, and all that they reach through cells that are `open`. */
function flood(neighbours, cells, open) {
  const reached = new Set(cells);
  for (const cell of reached) for (const next of neighbours[cell]) if (open(next)) reached.add(next);
  return reached;
}

const chainAt = (neighbours, stones, cell) => flood(neighbours, [cell], (next) => stones[next] === stones[cell]);

/** Area scoring: 1 on Black's points, -1 on White's, and 0 on those that both reach. */
function areaOf(neighbours, stones) {
  const [black, white] = [0, 1].map((seat) => {
    const own = [...stones.keys()].filter((cell) => stones[cell] === seat);
    return flood(neighbours, own, (next) => stones[next] === EMPTY);
  });
  return Array.from(stones, (_, cell) => black.has(cell) - white.has(cell));
}

const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);

/** Every straight run of k cells. */
function runsOf(rows, columns, k) {
  const along = (up, right) => Array.from({ length: k }, (_, n) => [n * up, n * right]);
  const directions = [along(0, 1), along(1, 0), along(1, 1), along(1, -1)];
  return directions.flatMap((steps) => cellsAround(rows, columns, steps)).filter((run) => run.length === k);
}
