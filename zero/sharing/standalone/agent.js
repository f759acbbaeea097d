// The agent, in a web worker. Its routes match `playing/web.py`, and its play matches `playing/competitor.py`.
const DEFAULT_MILLISECONDS = 1200; // the longest that a move of the starting level, or a hint, should take

class Agent {
  /** `data` is what `writer.py` has put in the page. */
  static async load(data) {
    const rules = new Rules(await loadProgram(data.program), data.texts, data.facts);
    return Object.assign(new Agent(), data, { rules, isGo: data.facts.komi !== null, pass: data.facts.moves.length - 1 });
  }

  // The routes.

  game() {
    const state = this.rules.after("forSearch", this.replay("seed=0").state);
    const timeOne = () => {
      const started = performance.now();
      this.rules.predict(this.rules.imagine(state, state.legal.indexOf(1), 0));
      return performance.now() - started;
    };
    const each = Math.min(...Array.from({ length: 6 }, timeOne));
    const quick = this.levels.filter((level) => level.sims * each < DEFAULT_MILLISECONDS);
    this.strongest = this.levels[Math.min(this.levels.length - 1, Math.max(2, quick.length - 1))]; // one that searches
    const agents = this.levels.map(({ name, label, beats }) => ({ name, label, beats }));
    return { ...this.facts, agents, level: quick.findLast((level) => level.may_start).name };
  }

  board({ position, seat }) {
    const [node, { rules }] = [this.replay(position), this];
    const { state, before } = node;
    const news = [];
    for (let each = node; each.before; each = each.before) {
      news.unshift(rules.text("describe_move", each.state, each.before.state, each.move, seat));
      if (each.before.state.seat === seat) break;
    }
    return {
      seat: state.done ? null : state.seat,
      moves: state.seat === seat ? movesOf(state.legal).map((move) => this.shown(state, move, this.trials(state, move))) : [],
      last: before && (!this.facts.hidden || before.state.seat === seat) ? this.shown(before.state, node.move, [state]) : null,
      pieces: this.facts.board && [...rules.call("pieces", state)],
      text: rules.text("describe", state, seat),
      caption: rules.text("caption", state),
      news,
      result: state.done ? node.returns : null,
      ending: state.done ? rules.text("summary", state) : null,
      dead: state.done && this.isGo ? this.assess(state).dead : [],
    };
  }

  why({ position, move }) {
    return { why: this.rules.text("why_illegal", this.replay(position).state, this.facts.moves.indexOf(move)) };
  }

  position({ position }) {
    const node = this.replay(position);
    const { move, value, policy, tried, line } = this.closingPass(node) ?? this.choose(node, this.strongest);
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
    const node = this.replay(position);
    const [{ state }, level, pass] = [node, this.levels.find((each) => each.name === agent), this.isGo && this.pass];
    const answer = (move, value) => ({ move: this.facts.moves[move] ?? null, chances: this.chances(value) });
    const draw = (n) => uniform(~seed, state.ply, n); // not the numbers that deal the cards
    const anyOf = (moves) => moves[Math.floor(draw(0) * moves.length)];
    const hasTheirs = ({ dead, stones }) => dead.some((point) => stones[point] !== state.seat);
    const mustCapture = this.isGo && !passes && hasTheirs(this.assess(state));
    const closing = !mustCapture && this.closingPass(node);
    if (closing) return answer(pass, closing.value);
    const choice = this.choose(node, level);
    const others = [...choice.policy].filter(([move]) => move !== pass).sort((a, b) => b[1] - a[1]);
    const isHopeless = () => choice.value < this.playOptions.hopeless && this.assess(state).isHopeless(state.seat);
    if (mustCapture && choice.move === pass && others.length) return answer(others[0][0], choice.value);
    if (this.isGo && resigns && isHopeless()) return answer(null, choice.value);
    if (draw(1) < level.random && others.length) return answer(anyOf(others)[0], choice.value);
    const varies = state.ply < this.playOptions.opening_plies && this.facts.seats > 1 && !this.samples;
    const near = varies ? this.nearEqual(choice) : [];
    return answer(near.length && !near.includes(pass) ? anyOf(near) : choice.move, choice.value);
  }

  // Helpers of the routes.

  /** The node at a position: {state, returns, seed, move, before}. Moves that led to the last one are not played again. */
  replay(position) {
    const words = position.split(" ").filter((word) => word !== "-");
    const seed = words[0]?.startsWith("seed=") ? Number(words.shift().split("=")[1]) : 0;
    if (this.start?.seed !== seed) this.start = { state: this.rules.after("start", seed), returns: Array(this.facts.seats).fill(0), seed };
    let node = this.start;
    for (const word of words) {
      const move = this.facts.moves.indexOf(word);
      if (!node.state.legal[move]) throw new Error(`${word} is illegal there. Start a new game.`);
      if (node.next?.move !== move) {
        const state = this.rules.after("play", node.state, move, seed);
        node.next = { state, returns: node.returns.map((own, seat) => own + state.rewards[seat]), seed, move, before: node };
      }
      node = node.next;
    }
    return node;
  }

  /** The states that a move leads to, as `legal_moves` in `boards/moves.py` tries it. */
  trials(state, move) {
    if (!this.facts.board) return [];
    return Array.from({ length: this.facts.chance ? this.trial_seeds : 1 }, (_, seed) => this.rules.after("play", state, move, seed));
  }

  /** A move's name and cells, as `_shown` there gives them. */
  shown(state, move, outcomes) {
    const { board, moves } = this.facts;
    const found = board ? outcomes.map((after) => this.rules.call("cells", state, after, move)) : [];
    const [origin, target, becomes] = new Set(found.map(String)).size === 1 ? found[0] : [-1, -1, -1];
    const letter = board?.kinds[becomes]?.[0] ?? "";
    const byCells = () => (origin >= 0 ? board.names[origin] + board.names[target] + letter.slice(0, 1).toLowerCase() : (letter && `${letter}*`) + board.names[target]);
    const name = this.rules.text("name_move", state, move) ?? (this.names_by_cells && target >= 0 ? byCells() : moves[move]);
    return { move: moves[move], name, origin, target };
  }

  chances(value) {
    return this.facts.hidden || this.facts.stakes || this.facts.seats === 1 ? null : Math.min(1, Math.max(0, (1 + value) / 2));
  }

  assess(state) {
    const stones = [...this.rules.call("pieces", state)];
    return assess(stones, this.rules.call("ownership", stones), this.facts.komi, this.playOptions);
  }

  /** A pass that ends the game of Go, as `_closing_pass` decides on it. */
  closingPass(node) {
    let passes = 0;
    for (let each = node; this.isGo && each?.move === this.pass; each = each.before.before) passes++;
    if (!passes) return;
    const { isSettled, isFilled, lead } = this.assess(node.state);
    const value = Math.sign(node.state.seat ? -lead : lead);
    const isAsked = (passes > 1 && value > 0) || (passes > 2 && isFilled);
    if (isSettled || isAsked) return { move: this.pass, value, policy: new Map([[this.pass, 1]]), tried: [], line: [this.pass] };
  }

  /** Search must not know of a pass, or it would think that passing back leaves the dead stones alive. */
  choose(node, { schedule }) {
    const { rules } = this;
    const state = rules.after("forSearch", this.isGo && node.move === this.pass ? rules.after("withoutThePass", node.state) : node.state);
    if (schedule) return gumbelSearch(rules, state, schedule, this.search);
    const [{ logits, values }, legal] = [rules.predict(state), movesOf(state.legal)];
    const shares = softmax(legal.map((move) => logits[move]));
    const move = legal[argmax(this.samples ? shares.map((share) => share / -Math.log(Math.random())) : shares)];
    return { move, value: values[0], policy: new Map(legal.map((each, n) => [each, shares[n]])), tried: [], line: [move] };
  }

  nearEqual({ move, policy, tried }) {
    const { near_policy, near_value, near_visits } = this.playOptions;
    if (!tried.length) return [...policy.keys()].filter((each) => policy.get(each) >= near_policy * policy.get(move));
    const isNear = (edge) => edge.value >= tried[0].value - near_value && edge.visits >= near_visits * tried[0].visits;
    return tried.filter(isNear).map((edge) => edge.move);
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
