// The agent, in a web worker. Its routes match `playing/web.py`, and its play matches `playing/competitor.py`.
const DEFAULT_MILLISECONDS = 1200; // the longest that a move of the starting level should take

class Agent {
  /** `data` is what `writer.py` has put in the page. */
  static async load(data) {
    const rules = new { Go, KInARow, NoThanks }[data.rules.kind](data.rules);
    const [network, referee] = await Promise.all([data.network, data.referee].map((each) => each && loadProgram(each)));
    return Object.assign(new Agent(), data, { rules, network, referee });
  }

  // The routes.

  game() {
    const state = this.rules.start(0);
    const timeOne = () => {
      const started = performance.now();
      this.predict(state);
      return performance.now() - started;
    };
    const each = Math.min(...Array.from({ length: 4 }, timeOne));
    const suits = (level) => level.may_start && level.sims * each < DEFAULT_MILLISECONDS;
    const agents = this.levels.map(({ name, label }) => ({ name, label }));
    return { ...this.facts, agents, level: this.levels.findLast(suits).name };
  }

  board({ position, seat }) {
    const { state, last, line } = this.replay(position);
    const legal = state.seat === seat ? movesOf(state.legal) : [];
    const seen = { seat: state.done ? null : state.seat, legal: legal.map((move) => this.facts.moves[move]), cells: {}, dead: [], news: [] };
    if (state.done) Object.assign(seen, { result: state.rewards, ending: this.rules.ending(state) });
    if (!state.stones) return { ...seen, text: this.rules.describe(state, seat), news: this.news(line, state, seat) };
    const { columns } = this.rules;
    const place = (cell) => (cell < state.stones.length ? [Math.floor(cell / columns), cell % columns] : null);
    for (const move of legal) seen.cells[this.facts.moves[move]] = place(this.cellOf(state, move));
    if (state.done && this.referee) seen.dead = [...this.assess(state.stones).dead].sort((a, b) => a - b).map(place);
    const stones = Array.from({ length: this.facts.rows }, (_, row) => state.stones.slice(row * columns, (row + 1) * columns));
    return { ...seen, stones, last: place(last) };
  }

  why({ position, move }) {
    return { why: this.rules.whyIllegal(this.replay(position).state, this.facts.moves.indexOf(move)) };
  }

  position({ position, agent }) {
    const { state } = this.replay(position);
    const { move, value, policy, tried, line } = this.closingPass(state) ?? this.choose(state, this.level(agent));
    const name = (each) => this.facts.moves[each];
    return {
      move: name(move),
      value,
      chances: this.chances(value),
      policy: Object.fromEntries([...policy].map(([each, share]) => [name(each), share])),
      candidates: tried.map((edge) => ({ move: name(edge.move), visits: edge.visits, value: edge.value })),
      line: line.map(name),
      samples: this.samples,
    };
  }

  move({ position, agent, seed, passes, resigns }) {
    const { state } = this.replay(position);
    const [level, pass] = [this.level(agent), this.referee && this.rules.points];
    const answer = (move, value) => ({ move: this.facts.moves[move] ?? null, chances: this.chances(value) });
    const draw = (n) => uniform(~seed, state.ply, n); // not the numbers that deal the cards
    const anyOf = (moves) => moves[Math.floor(draw(0) * moves.length)];
    const isTheirs = (point) => state.stones[point] !== state.seat;
    const mustCapture = this.referee && !passes && [...this.assess(state.stones).dead].some(isTheirs);
    const closing = !mustCapture && this.closingPass(state);
    if (closing) return answer(pass, closing.value);
    const choice = this.choose(state, level);
    const stones = [...choice.policy].filter(([move]) => move !== pass).sort((a, b) => b[1] - a[1]);
    const isHopeless = () => choice.value < this.playOptions.hopeless && this.assess(state.stones).isHopeless(state.seat);
    if (mustCapture && choice.move === pass && stones.length) return answer(stones[0][0], choice.value);
    if (this.referee && resigns && isHopeless()) return answer(null, choice.value);
    if (draw(1) < level.random && stones.length) return answer(anyOf(stones)[0], choice.value);
    const near = state.ply < this.playOptions.opening_plies && !this.samples ? this.nearEqual(choice) : [];
    return answer(near.length && !near.includes(pass) ? anyOf(near) : choice.move, choice.value);
  }

  // Helpers of the routes.

  level(name) {
    return this.levels.find((each) => each.name === name);
  }

  cellOf(state, move) {
    return this.rules.cellOf?.(state, move) ?? move;
  }

  chances(value) {
    return this.facts.hidden ? null : Math.min(1, Math.max(0, (1 + value) / 2));
  }

  /** What a seat is told of its last move and of each since, and at the end the returns. */
  news(line, { done, rewards }, seat) {
    const since = line.slice(Math.max(0, line.findLastIndex(([before]) => before.seat === seat)));
    const returns = rewards.map((own, n) => `seat ${n}${n === seat ? " (you)" : ""} ${own < 0 ? "" : "+"}${+own.toPrecision(4)}`);
    return [...since.map((each) => this.rules.describeMove(...each)), ...(done ? [`Returns: ${returns.join(", ")}.`] : [])];
  }

  /** The state at a position, the cell of the last move, and each move with the state before it. */
  replay(position) {
    const words = position.split(" ").filter((word) => word !== "-");
    let [state, last] = [this.rules.start(this.facts.chance ? Number(words.shift().split("=")[1]) : 0)];
    const line = [];
    for (const word of words) {
      const move = this.facts.moves.indexOf(word);
      if (!state.legal[move]) throw new Error(`${word} is illegal there. Start a new game.`);
      line.push([state, move]);
      [state, last] = [this.rules.play(state, move), this.cellOf(state, move)];
    }
    return { state, last, line };
  }

  predict(state) {
    const seen = this.rules.observe(state);
    return this.network(this.recalls ? [...seen, ...this.rules.informationState(state)] : seen);
  }

  /** A pass that ends the game, if the opponent has passed in a settled game of Go. */
  closingPass({ stones, seat, last }) {
    const { isSettled, lead } = this.referee && last === this.rules.points ? this.assess(stones) : {};
    if (isSettled) return { move: last, value: Math.sign(seat ? -lead : lead), policy: new Map([[last, 1]]), tried: [], line: [last] };
  }

  /** Search must not know of a pass, or it would think that passing back leaves the dead stones alive. */
  choose(start, { schedule }) {
    const state = this.referee && start.last === this.rules.points ? { ...start, last: -1 } : start;
    if (schedule) return gumbelSearch(this.rules, (each) => this.predict(each), state, schedule, this.value_scale);
    const [[logits, [value]], legal] = [this.predict(state), movesOf(state.legal)];
    const shares = softmax(legal.map((move) => logits[move]));
    const move = legal[argmax(this.samples ? shares.map((share) => share / -Math.log(Math.random())) : shares)];
    return { move, value, policy: new Map(legal.map((each, n) => [each, shares[n]])), tried: [], line: [move] };
  }

  nearEqual({ move, policy, tried }) {
    const { near_policy, near_value, near_visits } = this.playOptions;
    if (!tried.length) return [...policy.keys()].filter((each) => policy.get(each) >= near_policy * policy.get(move));
    const isNear = (edge) => edge.value >= tried[0].value - near_value && edge.visits >= near_visits * tried[0].visits;
    return tried.filter(isNear).map((edge) => edge.move);
  }

  /** The dead stones and the score, as `assess` in `playing/go_referee.py` finds them. */
  assess(stones) {
    const { neighbours, komi, size } = this.rules;
    const { sure, least_filled } = this.playOptions;
    const states = [0, 1].map((seat) => this.rules.setUp(stones, seat));
    const [black, white] = states.map((state) => this.referee(this.rules.observe(state))[0]);
    const ownership = black.map((logit, point) => (Math.tanh(logit / 2) - Math.tanh(white[point] / 2)) / 2);
    const isDead = (chain) => chain && (1 - 2 * chain.seat) * sum(chain.stones.map((point) => ownership[point])) < 0;
    const dead = new Set([...stones.keys()].filter((point) => isDead(states[0].chains[point])));
    const area = areaOf(neighbours, stones.map((seat, point) => (dead.has(point) ? EMPTY : seat)));
    const [lead, doubtful] = [sum(area) - komi, sum(area.map((side, point) => side * ownership[point] < sure))];
    const atBest = (side) => sum(ownership.map((each) => (side * each < -sure ? -1 : 1))) - side * komi;
    const isFilled = sum(stones.map((seat) => seat !== EMPTY)) / stones.length >= least_filled;
    const isSettled = !doubtful || doubtful < Math.min(Math.abs(lead) / 2, size);
    return { dead, lead, isSettled, isHopeless: (seat) => isFilled && atBest(1 - 2 * seat) < 0 };
  }
}

let loading;
self.onmessage = async ({ data: { data, route, question }, ports: [port] }) => {
  try {
    const agent = await (loading ??= Agent.load(data));
    port.postMessage({ answer: agent[route](question) });
  } catch (error) {
    port.postMessage({ error: error.message });
  }
};
