// The rules of `games/builtin/go.py`, and the input planes and tactics of `recipes/encoders/go.py`.
class Go {
  constructor({ size, komi }) {
    Object.assign(this, { size, komi, points: size * size, columns: size, maxPlies: 2 * size * size });
    this.neighbours = cellsAround(size, size);
    this.corners = cellsAround(size, size, [[1, 1], [1, -1], [-1, 1], [-1, -1]]);
    // Zobrist keys. A position's hash is the sum of its stones' keys, which a double holds exactly.
    this.zobrist = this.neighbours.map(() => [0, 1].map(() => Math.floor(Math.random() * 2 ** 44)));
  }

  start() {
    return this.setUp(Array(this.points).fill(EMPTY), 0);
  }

  setUp(stones, seat) {
    return this.completed({ stones, seat, ply: 0, last: -1, done: false, history: [], memory: Infinity });
  }

  play(state, move) {
    const stones = [...state.stones];
    if (move < this.points) {
      stones[move] = state.seat;
      for (const chain of this.capturesAt(state, move)) for (const point of chain.stones) stones[point] = EMPTY;
    }
    const ply = state.ply + 1;
    const done = (move === this.points && state.last === this.points) || ply === this.maxPlies;
    return this.completed({ ...state, stones, seat: 1 - state.seat, ply, last: move, done });
  }

  /** The state with what follows from its stones: chains, legal moves and rewards. */
  completed(state) {
    const { stones, seat, done } = state;
    const chains = Array(this.points);
    for (const [point, owner] of stones.entries()) {
      if (owner === EMPTY || chains[point]) continue;
      const members = [...chainAt(this.neighbours, stones, point)];
      const around = [...new Set(members.flatMap((each) => this.neighbours[each]))];
      const chain = { seat: owner, stones: members, around, liberties: around.filter((each) => stones[each] === EMPTY).length };
      for (const member of members) chains[member] = chain;
    }
    const hashOf = (points, owner) => sum(points.map((point) => this.zobrist[point][owner]));
    const hash = sum(stones.map((owner, point) => (owner === EMPTY ? 0 : this.zobrist[point][owner])));
    const history = [hash, ...state.history].slice(0, state.memory);
    const lead = done ? Math.sign(sum(areaOf(this.neighbours, stones)) - this.komi) : 0;
    const next = { ...state, chains, history, rewards: [lead, 0 - lead] };
    const repeats = (point) => {
      const captured = this.capturesAt(next, point).flatMap((chain) => chain.stones);
      return history.includes(hash + this.zobrist[point][seat] - hashOf(captured, 1 - seat));
    };
    next.legal = [...stones.map((owner, point) => !done && owner === EMPTY && this.hasLibertyAfter(next, point) && !repeats(point)), !done];
    return next;
  }

  chainsAt({ chains }, point) {
    return [...new Set(this.neighbours[point].map((each) => chains[each]))].filter(Boolean);
  }

  capturesAt(state, point) {
    return this.chainsAt(state, point).filter((chain) => chain.seat !== state.seat && chain.liberties === 1);
  }

  hasLibertyAfter({ chains, seat }, point) {
    return this.neighbours[point].some((each) => !chains[each] || (chains[each].seat === seat) === chains[each].liberties > 1);
  }

  /** Whether `seat` holds too few of the diagonal points to make an eye at `point` false. */
  isNoFalseEye(stones, point, seat) {
    return this.corners[point].filter((each) => stones[each] === seat).length + (this.neighbours[point].length < 4) < 2;
  }

  observe(state) {
    const { stones, chains, seat, last, ply, legal } = state;
    const sides = [seat, 1 - seat];
    const isEmpty = (point) => stones[point] === EMPTY;
    const isInAtari = (point, side) => stones[point] === side && chains[point].liberties === 1;
    const libertiesAfter = (point, side) => {
      const joined = this.chainsAt(state, point).filter((chain) => chain.seat === side);
      const reach = new Set([...this.neighbours[point], ...joined.flatMap((chain) => chain.around)]);
      return Math.max(1, [...reach].filter((each) => each !== point && (isEmpty(each) || isInAtari(each, 1 - side))).length);
    };
    const ofChain = (chain) => {
      const isFree = (point) => this.neighbours[point].every((each) => stones[each] !== 1 - chain.seat);
      const room = chain.around.filter((point) => isEmpty(point) && isFree(point) && this.isNoFalseEye(stones, point, 1 - chain.seat));
      const eyes = room.filter((point) => !this.neighbours[point].some(isEmpty)).length;
      const [size, space] = [chain.stones.length, room.length];
      const canCapture = chain.around.some((point) => isInAtari(point, 1 - chain.seat));
      return [size > 1, size > 4, eyes > 0, eyes > 1, space > 0, space > 2, space > 5, canCapture];
    };
    const shapes = new Map([...new Set(chains)].map((chain) => [chain, chain ? ofChain(chain) : Array(8).fill(false)]));
    const planes = [];
    for (const [point, owner] of stones.entries()) {
      const [empty, liberties] = [owner === EMPTY, chains[point]?.liberties];
      for (const side of sides) planes.push(owner === side);
      for (const side of sides) planes.push(owner === side && liberties === 1, owner === side && liberties === 2);
      planes.push(liberties === 3, liberties === 4);
      for (const side of sides) planes.push(empty && this.neighbours[point].some((each) => isInAtari(each, side)));
      for (const after of sides.map((side) => empty && libertiesAfter(point, side))) planes.push(after === 1, after === 2, after === 3);
      planes.push(...shapes.get(chains[point]), this.neighbours[point].length < 4, legal[point], point === last);
      planes.push(seat === 0, last === this.points, ply >= this.maxPlies - 2 * this.size);
    }
    return planes;
  }

  candidates({ stones, chains, seat, legal, last, ply, done }) {
    const isSafe = (point) => stones[point] === seat && chains[point].liberties > 1;
    const isEye = (point) => this.neighbours[point].every(isSafe) && this.isNoFalseEye(stones, point, 1 - seat);
    const points = stones.map((_, point) => legal[point] && !isEye(point));
    return [...points, !done && (last === this.points || ply >= Math.floor((this.points * 3) / 4) || !points.includes(true))];
  }

  forSearch(state) {
    return { ...state, memory: 2 };
  }

  whyIllegal(state, move) {
    if (state.stones[move] !== EMPTY) return "That point is taken.";
    if (!this.hasLibertyAfter(state, move)) return "It is suicide: the stone would have no liberty, and would capture nothing.";
    if (`${this.capturesAt(state, move).flatMap((chain) => chain.stones)}` === `${state.last}`) {
      return "It is ko: a stone that has just captured one cannot be taken back at once. Play elsewhere first.";
    }
    return "It would bring back an earlier position, which the superko rule forbids.";
  }

  ending(state) {
    return state.ply === this.maxPlies ? "move cap" : "two passes";
  }
}
