
function gameTitle({ players, moves, result }, n) {
  return `${n + 1}. ${result} in ${moves.length} moves, from ${moves.slice(0, 3).join(" ")}: ${players.join(" against ")}`;
}

function seatsOf({ players, board }) {
  const swatch = (seat) => (board ? paint(element("div", { className: "swatch" }), board.seats[seat], seat) : "");
  return players.map((name, seat) => element("li", {}, swatch(seat), `${board?.seats[seat] ?? `Seat ${seat}`}: ${name}`));
}

// Once the reader has touched the viewer, the game that is shown stays, whatever newer ones arrive.
function viewer() {
  const picker = element("select", { className: "picker", ariaLabel: "Game" });
  const slider = element("input", { type: "range", min: 0, ariaLabel: "Move" });
  const table = element("div", {});
  const text = element("pre", { className: "described" });
  const caption = element("p", { className: "caption", ariaLive: "polite" });
  const seats = element("ul", { className: "seats" });
  const none = hint("No games yet.");
  let games = [];
  let board;
  let isTouched = false;
  const draw = () => {
    const game = games[picker.selectedIndex];
    const ply = slider.valueAsNumber;
    const { pieces, last, text: described } = game.positions[ply] ?? {};
    board?.draw(pieces, { last: new Set(last) });
    table.hidden = !pieces;
    Object.assign(text, { hidden: !described, textContent: described ?? "" });
    const move = `Move ${ply} of ${game.moves.length}: ${game.moves[ply - 1]}${ply <= game.opening ? " (random opening)" : ""}.`;
    caption.textContent = (ply ? move : "The start.") + (ply === game.moves.length ? ` ${game.result}.` : "");
  };
  const showEnd = () => {
    slider.max = games[picker.selectedIndex].moves.length;
    slider.value = slider.max;
    board = games[picker.selectedIndex].board && new Board(table, games[picker.selectedIndex].board);
    seats.replaceChildren(...seatsOf(games[picker.selectedIndex]));
    draw();
  };
  const button = (text, ariaLabel, by) => element("button", { ariaLabel, onclick() { slider.valueAsNumber += by; draw(); } }, text);
  const controls = element("div", { className: "controls" }, button("‹", "Back", -1), slider, button("›", "Forward", 1));
  const player = element("div", {}, picker, seats, table, controls, caption, text);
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
