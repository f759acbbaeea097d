// The end of a game.
const deadStones = () => new Set(game.dead ?? view.dead);
const points = (count) => `${count} point${count === 1 ? "" : "s"}`;

/** The result, as {returns, reason, sgf, marks}. */
function ending() {
  if (!view.result) {
    const returns = seatNames().map((_, seat) => (seat === game.resigned ? -1 : 1));
    return { returns, reason: game.resigned === game.seat ? "you resigned" : "it resigns", sgf: `${"WB"[game.resigned]}+R` };
  }
  if (facts.komi !== null) return goEnding();
  const { pieces, result } = view;
  const runs = facts.k_in_a_row && pieces ? runsOf(board.height, board.width, facts.k_in_a_row) : [];
  // An earlier line can be full too, if the rules did not let it win.
  const last = view.last?.target;
  const full = runs.filter((run) => run.includes(last) && run.every((cell) => pieces[cell] === pieces[last]));
  const sgf = ["W+", "0", "B+"][1 + Math.sign(result[0] - result[1])];
  return { returns: result, reason: view.ending, sgf, marks: { winning: new Set(full.flat()) } };
}

/** It follows the marking of dead stones. */
function goEnding() {
  const dead = deadStones();
  const alive = view.pieces.map((seat, cell) => (dead.has(cell) ? EMPTY : seat));
  const area = areaOf(neighbours, alive);
  const [black, white] = [1, -1].map((side) => [...area.keys()].filter((cell) => area[cell] === side));
  const lead = black.length - white.length - facts.komi;
  const [area0, area1] = [black, white].map((cells) => new Set(cells.filter((cell) => alive[cell] === EMPTY)));
  const totals = `Black has ${points(black.length)}, and White ${white.length} and ${facts.komi} of komi`;
  const reason = totals + (lead ? `, so ${lead > 0 ? "Black" : "White"} leads by ${Math.abs(lead)}` : "");
  const sgf = lead ? `${lead > 0 ? "B" : "W"}+${Math.abs(lead)}` : "0";
  return { returns: [lead, -lead], reason, sgf, marks: { dead, area0, area1 } };
}

function resultText({ returns, reason }) {
  const own = returns[game.seat];
  if (facts.seats === 1) return `The game is over. Your return is ${own}.`;
  const best = Math.max(...returns.filter((_, seat) => seat !== game.seat));
  return `${own > best ? "You win" : own < best ? "You lose" : "A draw"}${reason ? `: ${reason}` : ""}.`;
}

function returnsText() {
  const each = view.result.map((own, seat) => `seat ${seat}${seat === game.seat ? " (you)" : ""} ${own < 0 ? "" : "+"}${+own.toPrecision(4)}`);
  return `Returns: ${each.join(", ")}.`;
}
