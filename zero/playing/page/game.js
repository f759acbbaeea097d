// The page keeps the game. Its backend is a function from a route and a question to the promise of an answer:
//   game      what there is to know of the game and the levels
//   board     what one seat may see of a position
//   move      the agent's move there
//   why       what is wrong with a move
//   position  the agent's analysis, for a hint
const DOUBLE_CLICK = 400; // milliseconds
const HINTED_MOVES = 5;
const OPTIONS = ["passes", "resigns"];

let ask, facts, board, neighbours;
let game; // {seed, seat, line, resigned, dead}. `line` has each move with its seat, and with the agent's chances.
let previous; // the game that New game put aside
let view; // the backend's answer to "board" for the current position
let analysis; // the analysis of the current position, once it has been asked for
let isHinted = false;
let isBusy = true;
let failure; // why the last question got no answer
let newest = 0; // answers to earlier questions are dropped
let lastClick = {};

const position = () => positionOf(facts, game);
const isOver = () => Boolean(view?.result) || game.resigned !== undefined;
const isMyTurn = () => !isBusy && !failure && !isOver() && view.seat === game.seat;
const isCounting = () => !isBusy && !failure && facts.komi !== null && Boolean(view.result);
const myLastMove = () => game.line.findLastIndex((each) => each.seat === game.seat);
const cellOf = (place) => place && place[0] * facts.columns.length + place[1];
const moveAt = (cell) => facts.moves.slice(0, facts.placed)[facts.style === "falling" ? cell % facts.columns.length : cell];
const playOptions = () => Object.fromEntries(OPTIONS.map((id) => [id, $(id).checked]));
const say = (text) => ($("message").textContent = text);

function seatNames() {
  const colours = { falling: ["Red", "Yellow"], text: [] }[facts.style] ?? ["Black", "White"];
  return Array.from({ length: facts.seats }, (_, seat) => colours[seat] ?? `Seat ${seat}`);
}

// Keeping the game. A tab keeps its own, and a new tab takes up the one that was played last.

const storageKey = () => JSON.stringify(["zero", facts.game, facts.agent, facts.seat, facts.seed]);

function store() {
  const kept = JSON.stringify({ game, previous, level: $("agent").value, options: playOptions() });
  try {
    for (const storage of [sessionStorage, localStorage]) storage.setItem(storageKey(), kept);
  } catch {
    // A browser may forbid storage. The game goes on without it.
  }
}

function stored() {
  try {
    return JSON.parse(sessionStorage.getItem(storageKey()) ?? localStorage.getItem(storageKey())) ?? {};
  } catch {
    return {};
  }
}

// Playing.

/** Run `work`, whose questions are dropped once there is newer work. */
async function attempt(work) {
  const own = ++newest;
  [isBusy, failure] = [true, undefined];
  draw();
  try {
    await work(async (route, question) => {
      const answer = await ask(route, { position: position(), ...question });
      if (own !== newest) throw new Error("outdated");
      return answer;
    });
  } catch (error) {
    if (own !== newest) return;
    failure = error.message;
  }
  isBusy = false;
  draw();
}

/** Show the game as it now is, and let the agent move until it is the person's turn. */
function advance() {
  [analysis, isHinted] = [undefined, false];
  say("");
  return attempt(async (ask) => {
    for (;;) {
      store();
      view = await ask("board", { seat: game.seat });
      if (isOver() || view.seat === game.seat) break;
      draw();
      const { move, chances } = await ask("move", { agent: $("agent").value, seed: game.seed, ...playOptions() });
      if (move === null) game.resigned = view.seat;
      else game.line.push({ move, seat: view.seat, chances });
    }
    if ($("heat").checked && !isOver()) analysis = await ask("position", { agent: $("agent").value });
  });
}

function analyse() {
  if (analysis || !isMyTurn()) return draw();
  return attempt(async (ask) => (analysis = await ask("position", { agent: $("agent").value })));
}

/** The agent can answer between the two halves of a double click, and the buttons can then have shifted. */
function isRepeat(event, target) {
  const { target: before, time } = lastClick;
  lastClick = { target, time: event.timeStamp };
  return event.detail > 1 || (target === before && event.timeStamp - time < DOUBLE_CLICK);
}

function play(event, move) {
  if (isRepeat(event, move) || !isMyTurn()) return;
  if (!view.legal.includes(move)) {
    return attempt(async (ask) => say(`You cannot play ${move}. ${(await ask("why", { move })).why ?? ""}`));
  }
  game.line.push({ move, seat: game.seat });
  advance();
}

function clickCell(event, cell) {
  if (!isCounting()) return moveAt(cell) && play(event, moveAt(cell));
  const stones = view.stones.flat();
  if (stones[cell] === EMPTY) return;
  const [dead, chain] = [deadStones(), chainAt(neighbours, stones, cell)];
  game.dead = dead.has(cell) ? [...dead].filter((each) => !chain.has(each)) : [...dead, ...chain];
  store();
  draw();
}

function undo() {
  if (myLastMove() < 0) return;
  game = { seed: game.seed, seat: game.seat, line: game.line.slice(0, myLastMove()) };
  advance();
}

/** Start a game with a random seed. Only the first game uses `--seed`. */
function newGame(seat, seed = crypto.getRandomValues(new Uint32Array(1))[0]) {
  if (game && myLastMove() >= 0) previous = game;
  game = { seed, seat, line: [] };
  advance();
}

function changeSeat() {
  const seat = Number($("seat").value);
  if (myLastMove() < 0 || isOver()) return newGame(seat);
  $("change").returnValue = "";
  $("change").onclose = () => {
    if ($("change").returnValue === "new") return newGame(seat);
    if ($("change").returnValue !== "swap") return draw();
    game.seat = seat;
    advance();
  };
  $("change").showModal();
}

// The end.

const deadStones = () => new Set(game.dead ?? view.dead.map(cellOf));

/** The result, as {returns, reason, sgf, marks}. In Go it follows the marking of dead stones. */
function ending() {
  if (!view.result) {
    const returns = seatNames().map((_, seat) => (seat === game.resigned ? -1 : 1));
    return { returns, reason: "it resigns", sgf: `${"WB"[game.resigned]}+R`, marks: {} };
  }
  const stones = view.stones?.flat();
  if (facts.komi === null) {
    const runs = facts.k_in_a_row && stones ? runsOf(facts.rows, facts.columns.length, facts.k_in_a_row) : [];
    const full = runs.filter((run) => run.every((cell) => stones[cell] !== EMPTY && stones[cell] === stones[run[0]]));
    const sgf = ["W+", "0", "B+"][1 + Math.sign(view.result[0] - view.result[1])];
    return { returns: view.result, reason: view.ending, sgf, marks: { winning: new Set(full.flat()) } };
  }
  const dead = deadStones();
  const alive = stones.map((seat, cell) => (dead.has(cell) ? EMPTY : seat));
  const area = areaOf(neighbours, alive);
  const lead = sum(area) - facts.komi;
  const territory = (side) => new Set([...area.keys()].filter((cell) => area[cell] === side && alive[cell] === EMPTY));
  const marks = { dead, area0: territory(1), area1: territory(-1) };
  return { returns: [lead, -lead], reason: goScore(lead), sgf: goScore(lead), marks };
}

function resultText({ returns, reason }) {
  const own = returns[game.seat];
  if (facts.seats === 1) return `The game is over. Your return is ${own}.`;
  const best = Math.max(...returns.filter((_, seat) => seat !== game.seat));
  return `${own > best ? "You win" : own < best ? "You lose" : "A draw"}: ${reason}.`;
}

// Drawing.

function status(end) {
  if (failure) return failure;
  if (isBusy) return view ? "Thinking..." : "Loading...";
  if (end) return resultText(end);
  const last = game.line.at(-1);
  return last && last.seat !== game.seat && !facts.hidden
    ? `${last.move === "pass" ? "It passed" : `It played ${last.move}`}. Your move.`
    : "Your move.";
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
  return played.map(([move, share]) => `${move} (${Math.round(100 * share)}%)`).join(", ");
}

function drawBoard(end) {
  const stones = view.stones.flat();
  const isOpen = (cell) => isMyTurn() && view.legal.includes(moveAt(cell));
  const isBarred = (cell) => isMyTurn() && moveAt(cell) && stones[cell] === EMPTY && !isOpen(cell);
  const marks = {
    last: new Set([cellOf(view.last)]),
    barred: new Set([...stones.keys()].filter(isBarred)),
    hinted: new Set(isHinted && analysis ? [cellOf(view.cells[analysis.move])] : []),
    ...end?.marks,
  };
  const shares = new Map(heat().map(([move, share]) => [cellOf(view.cells[move]), share]));
  board.draw(stones, marks, shares, (cell) => (isCounting() ? stones[cell] !== EMPTY : isOpen(cell)));
}

/** Buttons for the moves that name no cell. Beside a board they all stay, and otherwise only the legal ones show. */
function drawButtons() {
  const wanted = facts.placed ? facts.moves.slice(facts.placed) : isMyTurn() || isOver() ? view.legal : undefined;
  const buttons = () => [...$("others").children];
  if (wanted && `${wanted}` !== `${buttons().map((each) => each.value)}`) {
    const focused = buttons().find((each) => each === document.activeElement);
    const made = wanted.map((value) => element("button", { value, onclick: (event) => play(event, value) }));
    $("others").replaceChildren(...made);
    if (focused) (made.find((each) => each.value === focused.value) ?? made[0] ?? $("again")).focus();
  }
  const shares = new Map(heat());
  for (const button of buttons()) {
    const [move, share] = [button.value, Math.round(100 * shares.get(button.value))];
    button.textContent = (move === "pass" && facts.placed ? "Pass" : move) + (share ? ` (${share}%)` : "");
    button.ariaDisabled = !(isMyTurn() && view.legal.includes(move));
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

function draw() {
  const end = view && !isBusy && !failure && isOver() ? ending() : undefined;
  $("board").ariaBusy = isBusy;
  $("status").textContent = status(end);
  $("seat").value = game.seat;
  $("label").textContent = $("agent").selectedOptions[0].text;
  $("moves").textContent = game.line.length && (end || !facts.hidden) ? `Moves: ${position()}` : "";
  for (const [id, isShown] of Object.entries({ retry: failure, resume: view && isCounting(), back: previous })) {
    if (!isShown && document.activeElement === $(id)) $("undo").focus();
    $(id).hidden = !isShown;
  }
  $("undo").ariaDisabled = myLastMove() < 0;
  $("hint").ariaDisabled = !isMyTurn();
  $("save").ariaDisabled = facts.hidden && !end; // its seed would give away what is hidden
  if (!view) return;
  if (view.stones) drawBoard(end);
  drawButtons();
  drawEstimate();
  $("text").hidden = !view.text;
  $("text").textContent = view.text;
  const news = [...$("news").children].map((each) => each.textContent);
  if (`${news}` !== `${view.news}`) $("news").replaceChildren(...view.news.map((line) => element("li", {}, line)));
  $("legend").hidden = !heat().length;
  $("legend").textContent = analysis?.samples
    ? "The chance with which it would play each move."
    : `Shares of its ${analysis?.candidates.length ? "search" : "policy"}. It expects: ${analysis?.line.join(" ")}`;
  if (isCounting()) say("Faded stones are dead. Click a chain to correct that, or play on.");
  else if (isHinted && analysis) say(`Hint: ${analysis.samples ? mixture() : analysis.move}`);
}

function buildControls(kept) {
  const options = (levels) => levels.map((each) => new Option(each.label, each.name));
  $("agent").append(...options(facts.agents));
  if (facts.rungs.length) $("agent").append(element("optgroup", { label: "The ladder" }, ...options(facts.rungs)));
  $("agent").value = [...$("agent").options].some((each) => each.value === kept.level) ? kept.level : (facts.level ?? facts.agent);
  $("seat").append(...seatNames().map((name, seat) => new Option(seat ? name : `${name}, first`, seat)));
  $("seats").hidden = facts.seats === 1;
  $("play-options").hidden = facts.komi === null;
  $("note").textContent = facts.note;
  for (const id of OPTIONS) Object.assign($(id), { checked: kept.options?.[id] ?? facts[id], onchange: store });
  $("agent").onchange = $("retry").onclick = advance;
  $("undo").onclick = $("resume").onclick = undo;
  document.onkeydown = (event) => !(event.repeat && event.key === "Enter"); // a held key is one click
  $("seat").onchange = changeSeat;
  $("heat").onchange = analyse;
  $("again").onclick = () => newGame(game.seat);
  $("hint").onclick = () => {
    isHinted = isMyTurn();
    analyse();
  };
  $("back").onclick = () => {
    [game, previous] = [previous, game];
    advance();
  };
  $("save").onclick = () => {
    const players = seatNames().map((_, seat) => (seat === game.seat ? "You" : $("agent").value));
    const isEnded = view && !isBusy && !failure && isOver();
    if (isEnded || !facts.hidden) saveRecord(facts, game, players, isEnded ? ending().sgf : undefined);
  };
}

async function start(backend) {
  ask = backend;
  try {
    facts = await ask("game");
  } catch (error) {
    $("status").textContent = error.message;
    return;
  }
  document.title = $("title").textContent = `zero plays ${facts.game}`;
  const kept = stored();
  neighbours = cellsAround(facts.rows, facts.columns.length);
  board = new Board(facts, seatNames(), clickCell);
  buildControls(kept);
  ({ game, previous } = kept);
  if (game) advance();
  else newGame(facts.seat, facts.seed ?? undefined);
}
