
function svg(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

const signed = (value) => `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(2)}`;
const percent = (share) => `${Math.round(100 * share)}%`;
const aboutMove = (each) => `${each.move}: ${signed(each.mean_return)} in ${each.games} games; chosen in ${percent(each.share)} of the agent's own`;

// Blue for the best of these moves, and orange for the worst. Differences within chance stay pale.
function moveColours(moves) {
  const [best, worst] = [moves[0].mean_return, moves.at(-1).mean_return];
  const noise = moves.map((each) => each.mean_return_high - each.mean_return_low).sort((a, b) => a - b)[moves.length >> 1];
  const reach = Math.max((best - worst) / 2, noise / 2, 1e-9);
  return ({ mean_return: value }) => {
    const lead = (value - (best + worst) / 2) / reach;
    return `color-mix(in srgb, ${lead > 0 ? "#1459d2" : "#d9480f"} ${Math.round(100 * Math.abs(lead))}%, #ececec)`;
  };
}

// A disc where a first move places a piece, and an arrow where it moves one.
function firstMovesBoard(board, moves) {
  const [rows, columns, ink] = [board.length, board[0].length, moveColours(moves)];
  const centre = ([row, column]) => [column + 0.5, rows - row - 0.5];
  const cells = board.flatMap((seats, row) => seats.flatMap((seat, column) => {
    const [cx, cy] = centre([row, column]);
    const piece = seat < 0 ? [] : [svg("circle", { cx, cy, r: 0.32, class: `piece seat${seat}`, style: `--seat: ${seat}` })];
    return [svg("rect", { x: cx - 0.5, y: cy - 0.5, width: 1, height: 1, class: "square" }), ...piece];
  }));
  const marks = moves.map((each) => {
    const [[x, y], title] = [centre(each.target), svg("title", {}, aboutMove(each))];
    if (!each.origin) return svg("g", { class: "first" }, title, svg("circle", { cx: x, cy: y, r: 0.46, style: `fill: ${ink(each)}` }), svg("text", { x, y }, each.move.slice(0, 4)));
    const [left, top] = centre(each.origin);
    const [length, angle] = [Math.hypot(x - left, y - top) - 0.15, (Math.atan2(y - top, x - left) * 180) / Math.PI];
    const outline = `M 0.2 -0.06 H ${length - 0.25} v -0.11 L ${length} 0 l -0.25 0.17 v -0.11 H 0.2 Z`;
    return svg("path", { class: "first", d: outline, transform: `translate(${left} ${top}) rotate(${angle})`, style: `fill: ${ink(each)}` }, title);
  });
  return svg("svg", { class: "firsts", viewBox: `0 0 ${columns} ${rows}`, role: "img", "aria-label": "First moves on the board" }, ...cells, ...marks);
}

function interval(rows) {
  return { array: rows.map((each) => each.mean_return_high - each.mean_return), arrayminus: rows.map((each) => each.mean_return - each.mean_return_low) };
}

function plotEdge(node, { levels, seat_names: names }) {
  const data = names.map((name, seat) => {
    const rows = levels.map((level) => level.seats[seat]);
    return {
      x: levels.map((_, n) => n + 1), y: rows.map((each) => each.mean_return), name, line: { color: colour(seat) }, error_y: { ...interval(rows), color: colour(seat) },
      text: levels.map((level, n) => `${label(level.agent)}: ${name} has ${signed(rows[n].mean_return)}, and wins ${percent(rows[n].win_share)}`), hovertemplate: "%{text}<extra></extra>",
    };
  });
  const ticks = levels.map((_, n) => (n === 0 ? "random" : n === levels.length - 1 ? "strongest" : `level ${n}`));
  plot(node, data, {
    x: { title: { text: "Strength of play" }, tickvals: data[0].x, ticktext: ticks, range: [0.7, levels.length + 0.3] },
    y: { title: { text: "Mean return" }, zeroline: true, zerolinecolor: style("--faint"), rangemode: "tozero" },
    showlegend: true, legend: { orientation: "h", y: 1.02, yanchor: "bottom" },
  });
}

function plotFirstMoves(node, moves) {
  const shown = moves.length > 24 ? [...moves.slice(0, 12), ...moves.slice(-12)] : moves;
  const trace = {
    x: shown.map((each) => label(each.move)), y: shown.map((each) => each.mean_return), mode: "markers", marker: { color: colour(0) },
    error_y: { ...interval(shown), color: colour(0) }, text: shown.map((each) => label(aboutMove(each))), hovertemplate: "%{text}<extra></extra>",
  };
  const title = shown === moves ? "First move" : "The best and the worst first moves";
  plot(node, [trace], { x: { title: { text: title }, type: "category" }, y: { title: { text: "Mean return of the mover" } } });
}

function balance() {
  const [edge, firsts] = [element("div", { className: "small-plot" }), element("div", { className: "small-plot" })];
  const words = redrawn(({ result, levels: [titles, ...rows], facts }) => [
    element("p", { className: "verdict" }, result.verdict),
    ...(result.comparison ? [element("p", {}, result.comparison)] : []),
    table("levels", titles, rows),
    hint("Each level plays itself from the game's true start, choosing among moves that it finds nearly equal. Intervals are 95%."),
    element("dl", {}, ...Object.entries(facts).flatMap(([title, text]) => [element("dt", {}, title), element("dd", {}, text)])),
  ]);
  const picture = redrawn(({ board, moves }) => (board && moves.length
    ? [firstMovesBoard(board, moves), hint("First moves: blue are the best for the mover, and orange the worst.")] : []));
  return {
    node: element("div", {}, words.node, element("div", { className: "pictures" }, edge, firsts, picture.node)),
    update(data) {
      if (!data) return;
      const moves = data.result.openings.filter((each) => each.mean_return !== null);
      words.update(data);
      picture.update({ board: data.result.board, moves: moves.filter(({ target }) => target) });
      plotEdge(edge, data.result);
      plotFirstMoves(firsts, moves.filter((each) => !each.same_as));
    },
  };
}
