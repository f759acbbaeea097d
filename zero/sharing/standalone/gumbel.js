// The search of `search/gumbel.py`, for one position of a two-player game, so that ratings from Python hold here.
const MAXVISIT_INIT = 50; // as in mctx

const argmax = (numbers) => numbers.reduce((best, each, n) => (each > numbers[best] ? n : best), 0);
const movesOf = (mask) => mask.flatMap((is, move) => (is ? [move] : []));

function softmax(logits) {
  const most = Math.max(...logits);
  const weights = logits.map((each) => Math.exp(each - most));
  const total = sum(weights);
  return weights.map((each) => each / total);
}

/** `schedule[n]` is Sequential Halving for n moves: for each simulation, the visit count of the move to visit. */
function gumbelSearch(rules, predict, start, schedule, valueScale) {
  function open(state) {
    const [logits, [value]] = predict(state);
    const edges = movesOf(rules.candidates(state)).map((move) => ({ move, logit: logits[move], visits: 0, value: 0 }));
    return { state, edges, priors: softmax(edges.map((edge) => edge.logit)), predicted: value, total: value, visits: 1 };
  }

  /** Logits plus completed Q-values. A move that was not tried gets a mix of the others' values and the prediction. */
  function scores({ edges, priors, predicted, visits }) {
    const weights = edges.map((edge, n) => (edge.visits ? Math.max(priors[n], Number.MIN_VALUE) : 0));
    const mean = sum(edges.map((edge, n) => weights[n] * edge.value)) / (sum(weights) || 1);
    const mixed = (predicted + (visits - 1) * mean) / visits;
    const scale = (MAXVISIT_INIT + Math.max(...edges.map((edge) => edge.visits))) * valueScale;
    return edges.map((edge) => edge.logit + scale * (edge.visits ? edge.value : mixed));
  }

  const bestWith = (node, visits) => node.edges[argmax(scores(node).map((score, n) => (node.edges[n].visits === visits ? score : -Infinity)))];
  const below = (node) => node.edges[argmax(softmax(scores(node)).map((share, n) => share - node.edges[n].visits / node.visits))];

  /** Returns the result of the visit, for the seat to move at `node`. */
  function visit(node, edge) {
    let result;
    if (edge.child) result = -visit(edge.child, below(edge.child));
    else if (edge.visits) result = edge.value;
    else {
      const state = rules.play(node.state, edge.move);
      const provenValue = state.provenValue ?? 0;
      if (!state.done && !provenValue) edge.child = open(state);
      result = edge.child ? -edge.child.predicted : state.rewards[node.state.seat] - provenValue;
    }
    edge.value = edge.child ? -edge.child.total / edge.child.visits : result;
    edge.visits++;
    node.total += result;
    node.visits++;
    return result;
  }

  const root = open(rules.forSearch?.(start) ?? start);
  for (const due of schedule[Math.min(root.edges.length, schedule.length - 1)]) visit(root, bestWith(root, due));
  const best = bestWith(root, Math.max(...root.edges.map((edge) => edge.visits)));
  const shares = softmax(scores(root));
  const weights = root.edges.map((edge, n) => (edge.visits ? shares[n] + 1e-9 : 0));
  const ranked = (node) => node.edges.filter((edge) => edge.visits).sort((a, b) => b.visits - a.visits || b.value - a.value);
  const lineFrom = (edge) => (edge ? [edge.move, ...lineFrom(edge.child && ranked(edge.child)[0])] : []);
  return {
    move: best.move,
    value: sum(root.edges.map((edge, n) => weights[n] * edge.value)) / sum(weights),
    policy: new Map(root.edges.map((edge, n) => [edge.move, shares[n]])),
    tried: [best, ...ranked(root).filter((edge) => edge !== best)],
    line: lineFrom(best),
  };
}
