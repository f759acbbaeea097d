
function gameTitle({ players, moves, result }, n) {
  return `${n + 1}. ${result} in ${moves.length} moves, from ${moves.slice(0, 3).join(" ")}: ${players.join(" against ")}`;
}

const stone = (seat, isNew) => element("div", { className: `stone seat${seat}${isNew ? " newest" : ""}`, style: `--seat: ${parseInt(seat, 12)}` });

function seatsOf({ players, columns }) {
  const title = (seat) => (columns.length && players.length === 2 ? ["Black", "White"][seat] : `Seat ${seat + 1}`);
  return players.map((name, seat) => element("li", {}, columns.length ? stone(seat.toString(12)) : "", `${title(seat)}: ${name}`));
}

function drawBoard(board, game, ply) {
  const before = game.boards[Math.max(0, ply - 1)];
  const coordinate = (text) => element("div", { className: "coordinate" }, text);
  board.hidden = !game.columns.length;
  board.style.gridTemplateColumns = `auto repeat(${game.columns.length || 1}, 1fr)`;
  board.replaceChildren(
    ...game.boards[ply].flatMap((seats, row) => [
      coordinate(game.rows[row]),
      ...[...seats].map((seat, column) => element("div", { className: "cell" }, seat === "." ? "" : stone(seat, before[row]?.[column] === "."))),
    ]),
    ...["", ...game.columns].map(coordinate),
  );
}

// Once the reader has touched the viewer, the game that is shown stays, whatever newer ones arrive.
function viewer() {
  const picker = element("select", { className: "picker", ariaLabel: "Game" });
  const slider = element("input", { type: "range", min: 0, ariaLabel: "Move" });
  const board = element("div", { className: "board" });
  const caption = element("p", { className: "caption", ariaLive: "polite" });
  const seats = element("ul", { className: "seats" });
  const none = hint("No games yet.");
  let games = [];
  let isTouched = false;
  const draw = () => {
    const game = games[picker.selectedIndex];
    const ply = slider.valueAsNumber;
    drawBoard(board, game, ply);
    const move = `Move ${ply} of ${game.moves.length}: ${game.moves[ply - 1]}${ply <= game.opening ? " (random opening)" : ""}.`;
    caption.textContent = (ply ? move : "The start.") + (ply === game.moves.length ? ` ${game.result}.` : "");
  };
  const showEnd = () => {
    slider.max = games[picker.selectedIndex].moves.length;
    slider.value = slider.max;
    seats.replaceChildren(...seatsOf(games[picker.selectedIndex]));
    draw();
  };
  const button = (text, ariaLabel, by) => element("button", { ariaLabel, onclick() { slider.valueAsNumber += by; draw(); } }, text);
  const controls = element("div", { className: "controls" }, button("‹", "Back", -1), slider, button("›", "Forward", 1));
  const player = element("div", {}, picker, seats, board, controls, caption);
  for (const event of ["click", "input", "change"]) player.addEventListener(event, () => { isTouched = true; });
  slider.oninput = draw;
  picker.onchange = showEnd;
  return {
    node: element("div", {}, none, player),
    update(section) {
      const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);
      const kept = isTouched ? games[picker.selectedIndex] : null;
      const next = !kept || section.games.some((game) => same(game, kept)) ? section.games : [...section.games, kept];
      none.hidden = next.length > 0;
      player.hidden = !next.length;
      if (same(next, games) || document.activeElement === picker) return;
      games = next;
      picker.replaceChildren(...games.map((game, n) => element("option", { selected: same(game, kept) }, gameTitle(game, n))));
      if (games.length && !kept) showEnd();
    },
  };
}
