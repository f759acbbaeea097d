// A game's rules and texts, from the routines of `routines.py`.
const movesOf = (mask) => [...mask.keys()].filter((move) => mask[move]);

class Rules {
  constructor(routines, texts, { moves, seats }) {
    Object.assign(this, { routines, texts, moves: moves.length, seats });
  }

  /** A State's fields lie in their order at the start of its `numbers`. */
  state(numbers) {
    const [paid, rest] = [1 + this.moves, 1 + this.moves + this.seats];
    const [legal, rewards] = [numbers.subarray(1, paid), [...numbers.subarray(paid, rest)]];
    return { numbers, seat: numbers[0], legal, rewards, done: Boolean(numbers[rest]), ply: numbers[rest + 1] };
  }

  /** A routine, whose arguments may be states. */
  call(name, ...given) {
    return this.routines[name](...given.map((each) => each.numbers ?? each));
  }

  after(name, ...given) {
    return this.state(this.call(name, ...given));
  }

  /** `play`, on a state that has been through `forSearch`. */
  imagine(state, move, seed) {
    return this.after(this.routines.imagine ? "imagine" : "play", state, move, seed);
  }

  /** Values start with the mover's. `exact` has those that the rules prove in place of the network's. */
  predict(state) {
    const [found, { moves, seats }] = [this.call("predict", state), this];
    const part = (start, length) => found.subarray(start, start + length);
    const [values, exact] = [part(2 * moves, seats), part(2 * moves + seats, seats)];
    return { logits: part(0, moves), candidates: movesOf(part(moves, moves)), values, exact, isTerminal: Boolean(found.at(-1)) };
  }

  /** What the game's method of that name says, or null. */
  text(name, ...given) {
    return (this.texts[name] && filled(this.texts[name], this.call(name, ...given))) || null;
  }
}
