// The search of `search/gumbel.py` and `search/general_tree.py`, for one position, so that ratings from Python hold here.
const MAXVISIT_INIT = 50; // as in mctx

const argmax = (numbers) => numbers.reduce((best, each, n) => (each > numbers[best] ? n : best), 0);

function softmax(logits) {
  const most = Math.max(...logits);
  const weights = logits.map((each) => Math.exp(each - most));
  const total = sum(weights);
  return weights.map((each) => each / total);
}

/** `schedule[n]` is Sequential Halving for n moves: for each simulation, the visit count of the move to visit. */
function gumbelSearch(rules, start, schedule, { value_scale, rescales, discount, chance }) {
  let rolls = 0;

  function open(state) {
    const { logits, candidates, values, exact, isTerminal } = rules.predict(state);
    const edges = candidates.map((move) => ({ move, logit: logits[move], visits: 0, value: 0, outcomes: new Map() }));
    const bySeat = [...exact.keys()].map((seat) => exact.at(seat - state.seat));
    return { state, edges, priors: softmax(edges.map((edge) => edge.logit)), predicted: values[0], bySeat, isTerminal, visits: 1 };
  }

  /** Logits plus completed Q-values. A move that was not tried gets a mix of the others' values and the prediction. */
  function scores({ edges, priors, predicted, visits }) {
    const weights = edges.map((edge, n) => (edge.visits ? Math.max(priors[n], Number.MIN_VALUE) : 0));
    const mean = sum(edges.map((edge, n) => weights[n] * edge.value)) / (sum(weights) || 1);
    const mixed = (predicted + (visits - 1) * mean) / visits;
    const values = edges.map((edge) => (edge.visits ? edge.value : mixed));
    const all = edges.length < rules.moves ? [...values, mixed] : values;
    const span = rescales ? Math.max(1e-8, Math.max(...all) - Math.min(...all)) : 1;
    const scale = ((MAXVISIT_INIT + Math.max(...edges.map((edge) => edge.visits))) * value_scale) / span;
    return edges.map((edge, n) => edge.logit + scale * (values[n] - mixed));
  }

  const bestWith = (node, visits) => node.edges[argmax(scores(node).map((score, n) => (node.edges[n].visits === visits ? score : -Infinity)))];
  const below = (node) => node.edges[argmax(softmax(scores(node)).map((share, n) => share - node.edges[n].visits / node.visits))];

  /** Returns the result of the visit, by seat. With chance, each visit rolls anew, and each outcome has a node. */
  function visit(node, edge) {
    const state = chance || !edge.child ? rules.imagine(node.state, edge.move, rolls++) : edge.child.state;
    const outcome = chance ? state.numbers.join() : "";
    const isNew = !edge.outcomes.has(outcome);
    if (isNew) edge.outcomes.set(outcome, open(state));
    const child = edge.outcomes.get(outcome);
    edge.child ??= child;
    const later = isNew || child.isTerminal ? child.bySeat : visit(child, below(child));
    const returns = state.rewards.map((reward, seat) => reward + discount * later[seat]);
    edge.value += (returns[node.state.seat] - edge.value) / ++edge.visits;
    node.visits++;
    return returns;
  }

  const root = open(start);
  for (const due of schedule[Math.min(root.edges.length, schedule.length - 1)]) visit(root, bestWith(root, due));
  const best = bestWith(root, Math.max(...root.edges.map((edge) => edge.visits)));
  const shares = softmax(scores(root));
  const weights = root.edges.map((edge, n) => (edge.visits ? shares[n] + 1e-9 : 0));
  const ranked = (node) => node.edges.filter((edge) => edge.visits).sort((a, b) => b.visits - a.visits || b.value - a.value);
  const lineFrom = (edge) => (edge ? [edge.move, ...lineFrom(ranked(edge.child)[0])] : []);
  return {
    move: best.move,
    value: sum(root.edges.map((edge, n) => weights[n] * edge.value)) / sum(weights),
    policy: new Map(root.edges.map((edge, n) => [edge.move, shares[n]])),
    tried: [best, ...ranked(root).filter((edge) => edge !== best)],
    line: lineFrom(best),
  };
}
