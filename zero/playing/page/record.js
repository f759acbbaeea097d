// A game as a file that `zero analyze` reads: SGF where that can hold it, and otherwise its position.

function positionOf(facts, { seed, line }) {
  return [...(facts.chance ? [`seed=${seed}`] : []), ...line.map((each) => each.move)].join(" ") || "-";
}

/** `players` are names by seat, and `result` is as SGF writes it, if the game is over. */
function sgfOf(facts, game, players, result) {
  const size = facts.board.rows.length;
  const text = (value) => `${value}`.replace(/[\\\]]/g, "\\$&");
  const letter = (place) => String.fromCharCode(97 + place);
  const point = (cell) => (cell < size * size ? letter(cell % size) + letter(size - 1 - Math.floor(cell / size)) : "");
  const go = facts.komi === null ? {} : { KM: facts.komi, RU: "Chinese" };
  const root = { FF: 4, CA: "UTF-8", GM: facts.sgf, SZ: size, ...go, PB: players[0], PW: players[1], RE: result };
  const properties = Object.entries(root).map(([name, value]) => (value === undefined ? "" : `${name}[${text(value)}]`));
  const moves = game.line.map(({ move, seat }) => `;${"BW"[seat]}[${point(facts.moves.indexOf(move))}]`);
  return `(;${properties.join("")}\n${moves.join("")})\n`;
}

function saveRecord(facts, game, players, result) {
  const [suffix, text] = facts.sgf ? ["sgf", sgfOf(facts, game, players, result)] : ["txt", `${positionOf(facts, game)}\n`];
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  element("a", { href, download: `${facts.game.replace(/[^\p{L}\p{N}]+/gu, "-")}.${suffix}` }).click();
  URL.revokeObjectURL(href);
}
