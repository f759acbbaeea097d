"use strict";

// Names and notes reach the page only as text nodes, or escaped for Plotly's labels.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
const label = (text) => text.replace(/&/g, "&amp;").replace(/</g, "&lt;").replace(/>/g, "&gt;");
const hint = (text) => element("p", { className: "hint" }, text);
const style = (name) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();
const redraws = [];

function table(className, titles, rows) {
  const row = (cells) => element("tr", {}, ...cells);
  const cell = (content) => (content instanceof Node ? content : element("td", {}, content));
  const head = element("thead", {}, row(titles.map((title) => element("th", {}, title))));
  const body = element("tbody", {}, ...rows.map((cells) => row(cells.map(cell))));
  return element("div", { className: "scroll" }, element("table", { className }, head, body));
}

const HEADINGS = { "Network alone": "No search" }; // where a column's key in the JSON is not its heading

function leaderboard(section) {
  const titles = [...new Set(section.leaderboard.flatMap(Object.keys))].filter((title) => title !== "That is");
  return [
    table("leaderboard", titles.map((title) => HEADINGS[title] ?? title), section.leaderboard.map((row) => titles.map((title) => row[title] ?? ""))),
    hint(section.scale === "return" ? `Mean return${section.anchor ? ` ${section.scale_text}` : ""} with a 95% interval, at ${section.sims} simulations a move for agents that search.` : `Elo ${section.scale_text}, with a 95% interval, at ${section.sims} simulations a move for agents that search${section.anchor ? "" : "; random is 0"}. > and < are bounds, from games that all went one way.`),
    ...section.leaderboard.filter((row) => row["That is"]).map((row) => element("p", {}, `${row.Agent} is ${row["That is"]}.`)),
  ];
}

const COSTS = {
  "Training time (minutes)": (row) => row.train_seconds / 60,
  Iterations: (row) => row.iteration,
  "Self-play games": (row) => row.train_games,
  "Device-hours": (row) => row.device_hours,
};

function rating(row, scale) {
  const field = scale === "return" ? "mean_return" : "elo";
  return { value: row[field], low: row[`${field}_low`], high: row[`${field}_high`] };
}

function traces(run, colour, cost) {
  const points = run.checkpoints.map((row) => ({ ...row, ...rating(row, run.scale) }));
  const rated = points.filter((row) => row.value !== null);
  const bounded = points.filter((row) => row.value === null && (row.low ?? row.high) !== null);
  const common = { legendgroup: run.run, name: label(run.run), showlegend: false, x: rated.map(cost) };
  const edge = { ...common, mode: "lines", line: { width: 0 }, hoverinfo: "skip" };
  const round = (number) => (run.scale === "elo" ? Math.round(number) : Number(number.toPrecision(4)));
  const hovertemplate = "%{text}<extra></extra>";
  const about = (row, strength) => `${label(row.agent)}: ${strength}, from ${row.rated_games} games`;
  return [
    { ...edge, y: rated.map((row) => row.low) },
    { ...edge, y: rated.map((row) => row.high), fill: "tonexty", fillcolor: `${colour}2b` },
    {
      ...common, hovertemplate, showlegend: true, mode: "lines+markers", line: { color: colour },
      y: rated.map((row) => row.value),
      text: rated.map((row) => about(row, `${round(row.value)} ±${round(row.high - row.value)}`)),
    },
    {
      ...common, hovertemplate, mode: "markers", x: bounded.map(cost),
      y: bounded.map((row) => row.low ?? row.high),
      text: bounded.map((row) => about(row, row.low === null ? "at most this" : "at least this")),
      marker: { color: colour, size: 11, symbol: bounded.map((row) => `triangle-${row.low === null ? "down" : "up"}-open`) },
    },
  ];
}

function curves(section) {
  const plot = element("div", { className: "plot" });
  const levels = section.references.map((each) => ({ name: each.name, ...rating(each, section.scale) }));
  const room = (Math.max(...levels.map(({ value }) => value)) - Math.min(...levels.map(({ value }) => value))) / 25;
  // Of lines so close that their labels would collide, only the highest is drawn.
  const references = levels.filter(({ value }) => !levels.some((other) => other.value > value && other.value - value < room));
  const axis = element("select", { ariaLabel: "Cost" }, ...Object.keys(COSTS).map((name) => element("option", {}, name)));
  axis.onchange = () => {
    const colours = style("--series").split(/\s+/);
    const faint = style("--faint");
    const grid = { gridcolor: style("--rule"), zeroline: false, rangemode: "tozero" };
    const data = section.runs.flatMap((run, n) => traces(run, colours[n % colours.length], COSTS[axis.value]));
    Plotly.react(plot, data, {
      paper_bgcolor: style("--paper"), plot_bgcolor: style("--paper"), font: { color: style("--ink") },
      margin: { t: 30, r: 10, b: 50, l: 60 }, showlegend: true, legend: { orientation: "h", y: 1, yanchor: "bottom" },
      xaxis: { ...grid, title: { text: axis.value } }, yaxis: { ...grid, title: { text: section.scale === "elo" ? `Elo ${label(section.scale_text)}` : "Mean return" } },
      shapes: references.map(({ value }) => (
        { type: "line", xref: "paper", x0: 0, x1: 1, y0: value, y1: value, line: { color: faint, width: 1, dash: "dot" } })),
      annotations: references.map(({ name, value }) => (
        { text: label(name.slice(0, 40)), xref: "paper", x: 1, y: value, yanchor: "bottom", showarrow: false, font: { color: faint } })),
    }, { responsive: true, displayModeBar: false });
  };
  redraws.push(axis.onchange);
  return [axis, plot, hint(section.scale === "return" || section.ladder ? "Bands are 95% intervals." : `Bands are 95% intervals of the distance from ${section.anchor ?? "random"}. Neighbours share most of that error, so a curve's shape is surer than its height.`)];
}

function milestones(section) {
  return section.runs.flatMap((run) => [
    element("h4", {}, run.run),
    element("p", { className: "note" }, run.note ?? ""),
    run.milestones.length
      ? element("ul", {}, ...run.milestones.map(({ text }) => element("li", {}, text)))
      : hint(`Not rated yet: zero arena ${section.game} --pool "${run.run}@*"`),
  ]);
}

function crossTable({ cross, cycles }) {
  if (!cross.players.length) return [hint("No games yet.")];
  const score = (points, games) => {
    if (!games) return "";
    const cell = element("td", { title: `${points} points in ${games} games` }, `${points}/${games}`);
    const lead = points / games - 0.5;
    cell.style.background = `rgb(${lead > 0 ? "40 120 240" : "235 110 20"} / ${Math.abs(lead) * 0.7})`;
    return cell;
  };
  const rows = cross.players.map((name, a) => [`${a + 1}. ${name}`, ...cross.points[a].map((points, b) => score(points, cross.games[a][b]))]);
  return [
    table("cross", ["", ...cross.players.map((_, n) => `${n + 1}`)], rows),
    hint(`Points of the row against the column, out of the games played.${cross.left_out ? ` ${cross.left_out} more players are not shown.` : ""}`),
    ...cycles.map(([a, b, c]) => element("p", {}, `A cycle that one scale cannot show: ${a} beats ${b}, ${b} beats ${c}, and ${c} beats ${a}.`)),
  ];
}

function viewer({ games }) {
  if (!games.length) return [hint("No games yet.")];
  const options = games.map(({ players, boards }) => element("option", {},
    boards[0].length && players.length === 2 ? `${players[0]} (black) against ${players[1]} (white)` : players.join(" against ")));
  const picker = element("select", { className: "picker", ariaLabel: "Game" }, ...options);
  const slider = element("input", { type: "range", min: 0, ariaLabel: "Move" });
  const board = element("div", { className: "board" });
  const caption = element("p", { className: "caption", ariaLive: "polite" });
  const draw = () => {
    const game = games[picker.selectedIndex];
    const ply = slider.valueAsNumber;
    board.style.display = game.boards[0].length ? "" : "none";
    const before = game.boards[Math.max(0, ply - 1)].join("");
    board.style.gridTemplateColumns = `repeat(${game.boards[0][0]?.length ?? 1}, 1fr)`;
    board.replaceChildren(...[...game.boards[ply].join("")].map((seat, n) => element("div", { className: "cell" },
      seat === "." ? "" : element("div", { className: `stone seat${seat}${before[n] === "." ? " newest" : ""}`, style: `--seat: ${parseInt(seat, 12)}` }))));
    const move = `Move ${ply} of ${game.moves.length}: ${game.moves[ply - 1]}${ply <= game.opening ? " (random opening)" : ""}.`;
    caption.textContent = (ply ? move : "The start.") + (ply === game.moves.length ? ` ${game.result}.` : "");
  };
  const button = (text, ariaLabel, by) => element("button", { ariaLabel, onclick() { slider.valueAsNumber += by; draw(); } }, text);
  slider.oninput = draw;
  picker.onchange = () => {
    slider.max = games[picker.selectedIndex].moves.length;
    slider.value = slider.max;
    draw();
  };
  picker.onchange();
  return [picker, board, element("div", { className: "controls" }, button("‹", "Back", -1), slider, button("›", "Forward", 1)), caption];
}

const PARTS = { Leaderboard: leaderboard, "Strength against cost": curves, Milestones: milestones, "Cross-table": crossTable, Games: viewer };
const sections = JSON.parse(document.getElementById("data").textContent);
sections.forEach((section, n) => {
  const versions = sections.filter(({ game }) => game === section.game).length;
  const name = section.game + (versions > 1 ? `, rules version ${section.rules_version}` : "");
  if (sections.length > 1) document.querySelector("nav").append(element("a", { href: `#game${n}` }, name));
  const parts = Object.entries(PARTS).filter(([, part]) => part !== crossTable || section.scale === "elo").flatMap(([title, part]) => [element("h3", {}, title), ...part(section)]);
  document.querySelector("main").append(element("section", { id: `game${n}` }, element("h2", {}, name), ...parts));
});
const redraw = () => redraws.forEach((draw) => draw());
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
redraw();
