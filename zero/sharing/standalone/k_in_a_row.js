// The rules of `games/builtin/k_in_a_row.py`, and the planes and tactics of `recipes/encoders/k_in_a_row.py`.
class KInARow {
  constructor({ rows, columns, k, gravity, pro_distance, pro_opening }) {
    Object.assign(this, { rows, columns, k, gravity, proDistance: pro_distance, proOpening: pro_opening });
    this.lines = runsOf(rows, columns, k);
    this.cells = [...Array(rows * columns).keys()];
  }

  start() {
    return this.completed(this.cells.map(() => EMPTY), 0);
  }

  play(state, move) {
    return this.completed(state.stones.with(this.cellOf(state, move), state.seat), state.ply + 1);
  }

  cellOf({ stones }, move) {
    return this.gravity ? this.cells.find((cell) => cell % this.columns === move && stones[cell] === EMPTY) : move;
  }

  /** `open[side][n][cell]` counts the lines through an empty cell that hold n of that side's stones and no others.
   * Side 0 is the mover. `pairs` are the empty cells of the mover's lines that lack two stones. */
  completed(stones, ply) {
    const seat = ply % 2;
    const open = [0, 1].map(() => Array.from({ length: this.k }, () => new Uint8Array(stones.length)));
    const pairs = [];
    let isWon = false;
    for (const line of this.lines) {
      const held = [0, 0];
      for (const cell of line) if (stones[cell] !== EMPTY) held[stones[cell] ^ seat]++;
      if (held[0] && held[1]) continue;
      const [side, count, free] = [held[1] ? 1 : 0, held[0] + held[1], line.filter((cell) => stones[cell] === EMPTY)];
      isWon ||= count === this.k;
      for (const cell of free) open[side][count][cell]++;
      if (side === 0 && free.length === 2) pairs.push(free);
    }
    const done = isWon || ply === stones.length;
    const playable = this.cells.map((cell) => !done && stones[cell] === EMPTY && this.allows(stones, ply, cell));
    const rewards = [0, 1].map((each) => (isWon ? (each === seat ? -1 : 1) : 0));
    const state = { stones, seat, ply, done, rewards, open, playable, legal: this.asMoves(playable) };
    return { ...state, ...this.tactics(state, pairs) };
  }

  allows(stones, ply, cell) {
    if (this.gravity) return cell < this.columns || stones[cell - this.columns] !== EMPTY;
    const [row, column, centre] = [Math.floor(cell / this.columns), cell % this.columns, this.rows >> 1];
    const distance = Math.max(Math.abs(row - centre), Math.abs(column - centre));
    return !this.proDistance || ((ply !== 0 || distance === 0) && (ply !== 2 || distance >= this.proDistance));
  }

  asMoves(cells) {
    if (!this.gravity) return cells;
    return this.cells.slice(0, this.columns).map((column) => cells.some((is, cell) => is && cell % this.columns === column));
  }

  /** The cells worth searching, and the proven value for the mover: 1, -1, or 0 if nothing is proven. */
  tactics({ open, playable, done }, pairs) {
    const [threats, dangers] = open.map((side) => side[this.k - 1]);
    const those = (test) => playable.map((is, cell) => is && Boolean(test(cell)));
    const blocks = those((cell) => dangers[cell]);
    const needed = sum(blocks);
    const safe = those((cell) => needed === Number(blocks[cell]) && !(this.gravity && dangers[cell + this.columns]));
    const forks = (cell) => {
      const made = new Set(pairs.filter((pair) => pair.includes(cell)).map(([a, b]) => a + b - cell));
      if (!this.gravity) return made.size > 1;
      const wins = (each) => threats[each] || made.has(each);
      const next = this.cells.filter((each) => playable[each]).map((each) => each + this.columns * (each === cell));
      return sum(next.map((each) => (wins(each) ? 1 + Boolean(wins(each + this.columns)) : 0))) > 1;
    };
    const winning = [those((cell) => threats[cell]), those((cell) => safe[cell] && forks(cell))];
    const has = (cells) => cells.includes(true);
    return { bestCells: [...winning, safe, blocks].find(has) ?? playable, provenValue: winning.some(has) ? 1 : has(safe) || done ? 0 : -1 };
  }

  observe({ stones, seat, open, playable, bestCells }) {
    const planes = [];
    for (const cell of this.cells) {
      planes.push(stones[cell] === seat, stones[cell] === 1 - seat, (this.gravity ? playable : bestCells)[cell], seat === 0);
      for (const side of open) for (let n = 1; n < this.k; n++) planes.push(Math.min(4, side[n][cell]));
      if (!this.gravity) continue;
      const row = Math.floor(cell / this.columns);
      const below = Array.from({ length: row }, (_, n) => n * this.columns + (cell % this.columns));
      planes.push(...open.map((side) => below.some((each) => side[this.k - 1][each])), row % 2 === seat, row >> 1);
    }
    return planes;
  }

  candidates(state) {
    return this.asMoves(state.bestCells);
  }

  whyIllegal(state, move) {
    if (this.gravity) return "That column is full.";
    return state.stones[move] === EMPTY ? this.proOpening : "That cell is taken.";
  }

  ending(state) {
    return state.rewards[0] ? `${this.k} in a row` : "full board";
  }
}
