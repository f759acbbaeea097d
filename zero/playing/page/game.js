// The page keeps the game. Its backend is a function from a route and a question to the promise of an answer:
//   game      what there is to know of the game and the levels
//   board     what one seat may see of a position
//   move      a level's move there
//   why       what is wrong with a move
//   position  the strongest level's analysis, for a hint
const DOUBLE_CLICK = 400; // milliseconds
const OPTIONS = ["passes", "resigns"];

let ask, facts, board, neighbours;
let game; // {seed, seat, level, line, resigned, dead}. `line` has each move with its seat, name, level and chances.
let previous; // the game that New game put aside
let view; // the backend's answer to "board" for the current position
let analysis; // the analysis of the current position, once it has been asked for
let selected; // the cell of the piece that the person is about to move
let choices = []; // the moves that the last click could mean
let notice = ""; // why the last click made no move
let isHinted = false;
let isBusy = true;
let failure; // why the last question got no answer
let newest = 0; // answers to earlier questions are dropped
let lastClick = {};
let lastStored;

const position = () => positionOf(facts, game);
const isOver = () => Boolean(view?.result) || game.resigned !== undefined;
const isIdle = () => Boolean(view) && !isBusy && !failure;
const isMyTurn = () => isIdle() && !isOver() && view.seat === game.seat;
const isCounting = () => isIdle() && facts.komi !== null && Boolean(view.result);
const myLastMove = () => game.line.findLastIndex((each) => each.seat === game.seat);
const seatNames = () => facts.board?.seats ?? Array.from({ length: facts.seats }, (_, seat) => `Seat ${seat}`);
const playOptions = () => Object.fromEntries(OPTIONS.map((id) => [id, $(id).checked]));
const levels = () => [...$("agent").options].map((each) => each.value);
const legalMove = (move) => view.moves.find((each) => each.move === move);
const nameOf = (move) => legalMove(move)?.name ?? move;

// Keeping the game. A tab keeps its own, and a new tab takes up the one that was played last.

const storageKey = () => JSON.stringify(["zero", facts.game, facts.agent, facts.seat, facts.seed]);

/** A tab that only loads its game again has not played last. */
function store() {
  const kept = JSON.stringify({ game, previous, options: playOptions() });
  try {
    sessionStorage.setItem(storageKey(), kept);
    if (kept !== lastStored) localStorage.setItem(storageKey(), (lastStored = kept));
  } catch {
    // A browser may forbid storage. The game goes on without it.
  }
}

function stored() {
  try {
    return JSON.parse((lastStored = sessionStorage.getItem(storageKey()) ?? localStorage.getItem(storageKey()))) ?? {};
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
function advance(message = "") {
  [analysis, isHinted, selected, choices, notice] = [undefined, false, undefined, [], message];
  if (!levels().includes(game.level)) game.level = $("agent").value;
  $("agent").value = game.level;
  return attempt(async (ask) => {
    for (;;) {
      store();
      view = await ask("board", { seat: game.seat });
      if (view.last) game.line.at(-1).name = view.last.name;
      store();
      if (isOver() || view.seat === game.seat) break;
      draw();
      const { move, chances } = await ask("move", { agent: game.level, seed: game.seed, ...playOptions() });
      if (move === null) game.resigned = view.seat;
      else game.line.push({ move, seat: view.seat, chances, level: game.level });
    }
    if ($("heat").checked && !isOver()) analysis = await ask("position", {});
  });
}

function analyse() {
  if (analysis || !isMyTurn()) return draw();
  return attempt(async (ask) => (analysis = await ask("position", {})));
}

/** Drop the second half of a double click. By then the agent may have answered, and buttons may have shifted. It
 * counts only where the person can mean it: on Undo again, or on a move that has left the turn with them. */
function guardClick(event) {
  const button = event.target.closest("button");
  if (!button) return;
  const [name, before, last] = [button.id || button.value || button.ariaLabel, lastClick, game.line.at(-1)];
  lastClick = { name, time: event.timeStamp };
  const isSecond = event.detail > 1 || (name === before.name && event.timeStamp - before.time < DOUBLE_CLICK);
  const isMeant = name === before.name && (name === "undo" || (last?.move === name && last.seat === game.seat));
  if (isSecond && before.name !== undefined && !isMeant) event.stopPropagation();
}

function play(move) {
  if (!isMyTurn()) return;
  if (!legalMove(move)) {
    return attempt(async (ask) => (notice = `You cannot play ${move}. ${(await ask("why", { move })).why ?? ""}`));
  }
  game.line.push({ move, seat: game.seat, level: "You" });
  advance();
}

/** The move that a cell is declared to be, whether or not it is legal. */
const placedAt = (cell) => facts.moves.slice(0, facts.placed)[facts.placed < view.pieces.length ? cell % board.width : cell];

/** The legal moves that a click on a cell would complete. */
function movesTo(cell) {
  if (facts.placed) return view.moves.filter(({ move }) => move === placedAt(cell));
  const isAt = (target) => target === cell || (facts.board.cells === "falling" && target >= 0 && (target - cell) % board.width === 0);
  return view.moves.filter(({ origin, target }) => origin === (selected ?? -1) && isAt(target));
}

const canMoveFrom = (cell) => view.moves.some(({ origin, target }) => origin === cell && target >= 0);

function clickCell(_, cell) {
  if (isCounting()) return markDead(cell);
  if (!isMyTurn()) return;
  if (facts.placed) return play(placedAt(cell));
  const [from, { names, seats }] = [selected, facts.board];
  [choices, notice] = [movesTo(cell), ""];
  if (choices.length === 1) return play(choices[0].move);
  if (choices.length) notice = "Choose the move by its button.";
  else selected = cell !== from && canMoveFrom(cell) ? cell : undefined;
  if (!choices.length && selected === undefined && cell !== from) {
    const isOwn = view.pieces[cell] >= 0 && view.pieces[cell] % seats.length === game.seat;
    const named = facts.moves.find((name) => name.startsWith(names[from ?? cell]) && (from === undefined || name.endsWith(names[cell])));
    if (from !== undefined && !isOwn && named && !legalMove(named)) return play(named);
    if (isOwn) notice = "That piece cannot move now.";
    else if (from !== undefined) notice = "It cannot move there.";
    else notice = facts.board.piecesMove ? "Click a marked piece, and then where it goes." : "You cannot play there.";
  }
  draw();
}

function markDead(cell) {
  if (view.pieces[cell] === EMPTY) return;
  const [dead, chain] = [deadStones(), chainAt(neighbours, view.pieces, cell)];
  game.dead = dead.has(cell) ? [...dead].filter((each) => !chain.has(each)) : [...dead, ...chain];
  store();
  draw();
}

function undo() {
  const hasResigned = game.resigned === game.seat;
  if (myLastMove() < 0 && !hasResigned) return;
  game = { seed: game.seed, seat: game.seat, level: game.level, line: game.line.slice(0, hasResigned ? undefined : myLastMove()) };
  advance();
}

/** Start a game with a random seed. Only the first game uses `--seed`. */
function newGame(seat, seed = crypto.getRandomValues(new Uint32Array(1))[0], message = "") {
  if (game && myLastMove() >= 0) previous = game;
  game = { seed, seat, level: $("agent").value, line: [] };
  advance(message);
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

/** Everyone who has made a seat's moves. */
function playersOf(seat) {
  const names = new Set(game.line.filter((each) => each.seat === seat).map((each) => each.level).filter(Boolean));
  return [...names].join(", then ") || (seat === game.seat ? "You" : game.level);
}

function buildControls(kept) {
  const options = (levels) => levels.map((each) => new Option(each.label, each.name));
  $("agent").append(...options(facts.agents));
  if (facts.rungs.length) $("agent").append(element("optgroup", { label: "The ladder" }, ...options(facts.rungs)));
  $("agent").value = facts.level ?? facts.agent;
  $("seat").append(...seatNames().map((name, seat) => new Option(seat ? name : `${name}, first`, seat)));
  $("seats").hidden = $("resign").hidden = facts.seats === 1;
  $("play-options").hidden = facts.komi === null;
  $("note").textContent = facts.note;
  $("controls").hidden = false;
  for (const id of OPTIONS) Object.assign($(id), { checked: kept.options?.[id] ?? facts[id], onchange: store });
  document.addEventListener("click", guardClick, true);
  document.onkeydown = (event) => !(event.repeat && event.key === "Enter"); // a held key is one click
  $("retry").onclick = () => advance();
  $("undo").onclick = $("resume").onclick = undo;
  $("seat").onchange = changeSeat;
  $("heat").onchange = analyse;
  $("again").onclick = () => newGame(game.seat);
  $("agent").onchange = () => {
    game.level = $("agent").value;
    advance();
  };
  $("hint").onclick = () => {
    [isHinted, notice] = [isMyTurn(), ""];
    analyse();
  };
  $("resign").onclick = () => {
    if (!isMyTurn()) return;
    game.resigned = game.seat;
    advance();
  };
  $("back").onclick = () => {
    [game, previous] = [previous, game];
    advance();
  };
  $("save").onclick = () => {
    const [players, isEnded] = [seatNames().map((_, seat) => playersOf(seat)), isIdle() && isOver()];
    if (isEnded || !facts.hidden) saveRecord(facts, game, players, isEnded ? ending().sgf : undefined);
  };
}

/** A stored game, unless the rules have been edited and no longer allow it. */
const ifPlayable = (kept) => kept && ask("board", { position: positionOf(facts, kept), seat: kept.seat }).then(() => kept, () => undefined);

async function start(backend) {
  ask = backend;
  $("status").textContent = "Loading...";
  try {
    facts = await ask("game");
  } catch (error) {
    $("status").textContent = error.message;
    return;
  }
  document.title = $("title").textContent = `zero plays ${facts.game}`;
  const kept = stored();
  if (facts.board) {
    board = new Board($("board"), facts.board, clickCell);
    neighbours = cellsAround(board.height, board.width);
  }
  document.querySelector("main").style.setProperty("--shape", board?.shape ?? 9);
  [game, previous] = [await ifPlayable(kept.game), await ifPlayable(kept.previous)];
  buildControls(kept);
  if (game) advance();
  else newGame(facts.seat, facts.seed ?? undefined, kept.game ? "The rules have changed since your last game, so this is a new one." : "");
}
