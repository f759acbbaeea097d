// Showing the state that `game.js` keeps.
const HINTED_MOVES = 5;
const FEW_MOVES = 6; // all their buttons stay, legal or not, so that none moves under the pointer

const playedName = ({ name, move }) => name ?? move;

function status(end) {
  if (failure) return failure;
  if (isBusy) return view ? "Thinking..." : "Loading...";
  if (end) return resultText(end);
  const names = facts.hidden || facts.seats > 2 || !board ? [] : game.line.slice(myLastMove() + 1).map(playedName);
  return names.length ? `${`${names}` === "pass" ? "It passed" : `It played ${names.join(", ")}`}. Your move.` : "Your move.";
}

/** The person's last move and each since: in the game's words, or else by name where the board does not tell. */
function news() {
  const lines = game.line.slice(game.line.length - view.news.length).map((each, n) => {
    const isSecret = facts.hidden && each.seat !== game.seat;
    const done = isSecret ? (facts.simultaneous ? "has chosen" : "has moved") : `plays ${playedName(each)}`;
    return view.news[n] || ((!board || facts.seats > 2) && `${seatNames()[each.seat]} ${done}.`);
  });
  return [...lines, view.result && facts.stakes && returnsText()].filter(Boolean);
}

/** Each move's share of the search's visits, or of the policy if there was no search. */
function heat() {
  if (!analysis || !$("heat").checked) return [];
  const visits = sum(analysis.candidates.map((each) => each.visits));
  return visits ? analysis.candidates.map((each) => [each.move, each.visits / visits]) : Object.entries(analysis.policy);
}

/** The moves that a mixing agent would really play here, the likeliest first. */
function mixture() {
  const shares = Object.entries(analysis.policy).sort((a, b) => b[1] - a[1]);
  const played = shares.filter(([, share], n) => !n || share >= 0.005).slice(0, HINTED_MOVES);
  return played.map(([move, share]) => `${nameOf(move)} (${Math.round(100 * share)}%)`).join(", ");
}

function drawBoard(end) {
  const cellsOf = (move) => new Set(move ? [move.origin, move.target] : []);
  const where = (test) => new Set(isMyTurn() ? [...(view.pieces ?? []).keys()].filter(test) : []);
  const [movable, open] = [where(canMoveFrom), where((cell) => movesTo(cell).length)];
  const marks = {
    last: cellsOf(view.last),
    barred: where((cell) => facts.placed && view.pieces[cell] === EMPTY && !open.has(cell)),
    hinted: cellsOf(isHinted && analysis && legalMove(analysis.move)),
    ...(selected === undefined ? { movable } : { selected: new Set([selected]), target: open }),
    ...end?.marks,
  };
  const shares = new Map(); // on the pieces, and once one is selected on where it can go
  for (const [move, share] of heat()) {
    const { origin, target } = legalMove(move);
    const cell = selected === undefined && origin >= 0 ? origin : origin === (selected ?? -1) ? target : -1;
    if (cell >= 0) shares.set(cell, (shares.get(cell) ?? 0) + share);
  }
  board.turn(facts.board.atTop[game.seat]);
  board.draw(view.pieces, marks, shares, (cell) => (isCounting() ? view.pieces[cell] !== EMPTY : open.has(cell) || movable.has(cell)));
}

/** The moves that have buttons. Undefined keeps those that are there. */
function buttonMoves() {
  if (facts.placed) return facts.moves.slice(facts.placed);
  if (!board && facts.moves.length <= FEW_MOVES && facts.moves.every(isNaN)) return facts.moves;
  if (isMyTurn() || isOver()) return [...choices, ...view.moves.filter(({ target }) => target < 0)].map(({ move }) => move);
}

function drawButtons() {
  const [wanted, buttons] = [buttonMoves(), () => [...$("others").children]];
  if (wanted && `${wanted}` !== `${buttons().map((each) => each.value)}`) {
    const focused = buttons().find((each) => each === document.activeElement);
    const made = wanted.map((value) => element("button", { value, onclick: () => play(value) }));
    $("others").replaceChildren(...made);
    if (focused) (made.find((each) => each.value === focused.value) ?? made[0] ?? $("again")).focus();
  }
  const shares = new Map(heat());
  for (const button of buttons()) {
    const [move, share] = [button.value, Math.round(100 * shares.get(button.value))];
    if (legalMove(move) || !button.textContent) button.textContent = nameOf(move).replace(/^pass$/, board ? "Pass" : "$&") + (share ? ` (${share}%)` : "");
    button.hidden = !legalMove(move) && !isNaN(move) && Boolean(facts.placed);
    button.ariaDisabled = !(isMyTurn() && legalMove(move));
    button.classList.toggle("hinted", isHinted && !analysis?.samples && analysis?.move === move);
  }
}

function drawEstimate() {
  const last = game.line.at(-1);
  const chances = analysis?.chances ?? (last?.chances == null || last.seat === game.seat ? null : 1 - last.chances);
  if (isBusy && chances === null) return;
  $("estimate").hidden = isOver() || chances === null;
  $("bar").value = chances;
  $("chances").textContent = `It puts your chances at ${Math.round(100 * chances)}%.`;
}

function message() {
  if (isCounting()) return "Faded stones are dead. Click a chain to correct that, or play on.";
  return notice || (isHinted && analysis ? `Hint: ${analysis.samples ? mixture() : nameOf(analysis.move)}` : "");
}

function legend() {
  if (analysis?.samples) return "The chance with which it would play each move.";
  const line = analysis?.line.every(isNaN) || facts.placed ? ` It expects: ${analysis?.line.join(" ")}` : "";
  return `Shares of its ${analysis?.candidates.length ? "search" : "policy"}.${line}`;
}

function draw() {
  const end = isIdle() && isOver() ? ending() : undefined;
  const named = { seed: game.seed, line: game.line.map((each) => ({ move: playedName(each) })) };
  $("board").ariaBusy = isBusy;
  $("status").textContent = status(end);
  $("message").textContent = message();
  $("seat").value = game.seat;
  $("label").textContent = $("agent").selectedOptions[0].text;
  $("beats").textContent = [...facts.agents, ...facts.rungs].find((each) => each.name === $("agent").value).beats;
  $("scale").hidden = !$("label").textContent.includes("Elo");
  $("moves").textContent = game.line.length && (end || !facts.hidden) ? `Moves: ${positionOf(facts, named)}` : "";
  for (const [id, isShown] of Object.entries({ retry: failure, resume: isCounting(), back: previous })) {
    if (!isShown && document.activeElement === $(id)) $("undo").focus();
    $(id).hidden = !isShown;
  }
  $("undo").ariaDisabled = myLastMove() < 0 && game.resigned !== game.seat;
  $("hint").ariaDisabled = $("resign").ariaDisabled = !isMyTurn();
  $("save").ariaDisabled = facts.hidden && !end; // its seed would give away what is hidden
  if (!view) return;
  $("board").hidden = !view.pieces;
  if (board) drawBoard(end);
  drawButtons();
  drawEstimate();
  for (const id of ["text", "caption"]) Object.assign($(id), { hidden: !view[id], textContent: view[id] });
  const [shown, lines] = [[...$("news").children].map((each) => each.textContent), isBusy ? undefined : news()];
  if (lines && `${shown}` !== `${lines}`) $("news").replaceChildren(...lines.map((line) => element("li", {}, line)));
  $("legend").hidden = !heat().length;
  $("legend").textContent = legend();
}
