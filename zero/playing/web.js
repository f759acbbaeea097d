// The page keeps the game. The server only says what a position looks like, and what the agent makes of it.
const $ = (id) => document.getElementById(id);
const percent = (share) => `${Math.round(100 * share)}%`;

let facts;
let line = []; // each move so far, and the seat that made it
let view; // of the position on the board
let newest = 0; // answers to earlier questions are dropped

const mySeat = () => Number($("seat").value);
const isBusy = () => $("board").ariaBusy === "true";
const myTurn = () => view?.seat === mySeat() && !isBusy();
const cellButtons = () => [...$("board").querySelectorAll("button")];

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

async function ask(path, body) {
  const headers = { "Content-Type": "application/json" };
  const answer = await fetch(path, body && { method: "POST", headers, body: JSON.stringify(body) });
  const value = await answer.json();
  if (!answer.ok) throw new Error(value.error);
  return value;
}

/** Go to a line, and let the agent move until it is the person's turn. After a failure, the board stays as it was. */
async function go(wanted) {
  const question = ++newest;
  let problem;
  $("board").ariaBusy = "true";
  if (view) draw();
  try {
    for (;;) {
      const position = wanted.map((each) => each.move).join(" ") || "-";
      const answer = await ask("api/position", { agent: $("agent").value, position });
      if (question !== newest) return;
      [line, view] = [wanted, answer];
      if (view.result || view.seat === mySeat() || view.move === "resign") break;
      draw();
      wanted = [...line, { move: view.move, seat: view.seat }];
    }
  } catch (error) {
    if (question !== newest) return;
    problem = error instanceof TypeError ? "No answer. Is `zero play --web` still running?" : error.message;
  }
  $("board").ariaBusy = "false";
  if (view) draw();
  if (problem) $("status").textContent = problem;
}

const play = (move) => go([...line, { move, seat: mySeat() }]);
const myLastMove = () => line.findLastIndex((each) => each.seat === mySeat());

/** Each move's share of the search's visits, or of the policy if there was no search. */
function heat() {
  if (!view.candidates.length) return view.policy;
  const visits = view.candidates.reduce((sum, each) => sum + each.visits, 0);
  return Object.fromEntries(view.candidates.map((each) => [each.move, each.visits / visits]));
}

function status() {
  if (view.result) {
    const own = view.result[mySeat()];
    return `${own > 0 ? "You win" : own < 0 ? "You lose" : "A draw"}: ${view.ending}.`;
  }
  if (view.move === "resign" && view.seat !== mySeat()) return "It resigns. You win.";
  if (!myTurn()) return "Thinking...";
  return line.at(-1)?.move === "pass" ? "It passed. Your move." : "Your move.";
}

function draw() {
  const shares = $("heat").checked && myTurn() ? heat() : {};
  const hottest = Math.max(...Object.values(shares));
  const moves = Object.entries(view.cells).filter(([, cell]) => cell);
  for (const button of cellButtons()) {
    const [row, column] = button.cell;
    const here = (cell) => cell?.[0] === row && cell[1] === column;
    const [move, lands] = moves.find(([, cell]) => (facts.style === "falling" ? cell[1] === column : here(cell))) ?? [];
    const share = here(lands) ? (shares[move] ?? 0) : 0;
    for (const seat of [0, 1]) button.classList.toggle(`seat${seat}`, view.stones[row][column] === seat);
    button.classList.toggle("last", here(view.last));
    button.disabled = !(move && myTurn());
    button.onclick = () => {
      play(move);
      cellButtons().find((each) => `${each.cell}` === `${lands}`).classList.add(`seat${mySeat()}`); // without waiting
    };
    button.style.setProperty("--heat", share >= 0.005 ? 0.25 + (0.7 * share) / hottest : 0);
    button.firstChild.textContent = share >= 0.005 ? percent(share) : "";
  }
  const own = view.result ? (1 + view.result[mySeat()]) / 2 : view.seat === mySeat() ? view.chances : 1 - view.chances;
  $("estimate").hidden = !view.result && view.chances === null;
  $("bar").value = own;
  $("chances").textContent = view.result ? "The game is over." : `It puts your chances at ${percent(own)}.`;
  $("status").textContent = status();
  $("undo").disabled = isBusy() || myLastMove() < 0;
  $("agent").disabled = $("seat").disabled = isBusy();
  for (const button of $("others").children) button.disabled = !(myTurn() && view.legal.includes(button.value));
  $("legend").hidden = !$("heat").checked || !view.move;
  $("legend").textContent = myTurn()
    ? `${view.candidates.length ? `Shares of ${facts.sims} simulations` : "Its policy"}, for your move. It would play ${view.line.join(" ")}.`
    : "It shows on your turn.";
  $("label").textContent = $("agent").selectedOptions[0].text;
  $("moves").textContent = line.length ? `Moves: ${view.position}` : "";
}

function buildBoard() {
  const { columns, rows, row_labels, style, moves } = facts;
  const board = $("board");
  board.className = style;
  board.style.setProperty("--columns", columns.length);
  for (let row = rows - 1; row >= 0; row--) {
    board.append(element("span", {}, row_labels[row]));
    for (const [column, name] of columns.entries()) {
      const edges = { left: column === 0, right: column === columns.length - 1, bottom: row === 0, top: row === rows - 1 };
      const className = ["cell", ...Object.keys(edges).filter((edge) => edges[edge])].join(" ");
      const ariaLabel = style === "falling" ? `${name}, row ${row + 1}` : moves[row * columns.length + column];
      board.append(element("button", { className, ariaLabel, cell: [row, column] }, element("span", {})));
    }
  }
  board.append(...["", ...columns].map((name) => element("span", {}, name)));
  for (const move of moves.slice(style === "falling" ? columns.length : rows * columns.length)) { // those that name no cell
    const [id, text] = move === "pass" ? ["pass", "Pass"] : ["", move];
    $("others").append(element("button", { id, value: move, onclick: () => play(move) }, text));
  }
}

async function start() {
  facts = await ask("api/game");
  document.title = $("title").textContent = `zero plays ${facts.game}`;
  const colours = facts.style === "falling" ? ["Red", "Yellow"] : ["Black", "White"];
  $("seat").append(...colours.map((name, seat) => new Option(`${name}, ${seat ? "second" : "first"}`, seat)));
  $("agent").append(...facts.agents.map((each) => new Option(each.label, each.name)));
  [$("seat").value, $("agent").value] = [facts.seat, facts.agent];
  buildBoard();
  $("undo").onclick = () => go(line.slice(0, myLastMove()));
  $("again").onclick = () => go([]);
  $("agent").onchange = $("seat").onchange = () => go(line);
  $("heat").onchange = draw;
  go([]);
}

start();
