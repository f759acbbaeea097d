
const HEADINGS = { "Network alone": "No search" }; // where a column's key in the JSON is not its heading
const MINOR = ["No search", "Rated games", "Learner", "Iterations", "Games", "Device", "Device-hours", "Status"];
const POLL_MILLISECONDS = 2000;

function sweeps(summaries) {
  return summaries.flatMap(({ name, table: [titles, ...rows], legend, verdict }) => [
    element("p", { className: "verdict" }, `${name}: ${verdict}`), table("sweep", titles, rows), hint(legend),
  ]);
}

function leaderboard({ rows, scale, scale_text: scaleText, anchor, sims, scale_notes: notes, hasSweeps }) {
  const widest = [...rows].sort((a, b) => Object.keys(b).length - Object.keys(a).length);
  const titles = [...new Set(widest.flatMap(Object.keys))].filter((title) => title !== "That is" && rows.some((row) => row[title]));
  const search = `at ${sims} simulations a move for agents that search`;
  return [
    table("leaderboard", titles.map((title) => HEADINGS[title] ?? title), rows.map((row) => titles.map((title) => row[title] ?? "")), MINOR),
    hint(scale === "return"
      ? `Mean return${anchor ? ` ${scaleText}` : ""} with a 95% interval, ${search}.`
      : `Elo ${scaleText}, with a 95% interval, ${search}${anchor ? "" : "; random is 0"}. > and < are bounds, from games that all went one way.`),
    ...notes.map(hint),
    ...(hasSweeps ? [hint("These are single runs, and seeds differ by more than such intervals. Only a sweep's verdict, above, says which variant is best.")] : []),
    ...rows.filter((row) => row["That is"]).slice(0, 3).map((row) => element("p", {}, `${row.Agent} is ${row["That is"]}.`)),
  ];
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
    table("cross", ["Player", ...cross.players.map((_, n) => `${n + 1}`)], rows),
    hint(`Points of the row against the column, out of the games played.${cross.left_out ? ` ${cross.left_out} more players are not shown.` : ""}`),
    ...cycles.map(([a, b, c]) => element("p", {}, `A cycle that one scale cannot show: ${a} beats ${b}, ${b} beats ${c}, and ${c} beats ${a}.`)),
  ];
}

function from(pick, { node, update }) {
  return { node, update: (section) => update(pick(section)) };
}

// Each part has a test of whether a section has anything for it. A game may have a balance, and no runs.
function gameSection({ scale }) {
  const hasRuns = ({ runs }) => runs.length > 0;
  const standings = ({ leaderboard: rows, scale_text, anchor, sims, scale_notes, sweeps: all }) => ({ rows, scale, scale_text, anchor, sims, scale_notes, hasSweeps: all.length > 0 });
  const parts = [
    ["Balance", from((section) => section.balance, balance()), (section) => section.balance],
    ["Sweeps", from((section) => section.sweeps, redrawn(sweeps)), (section) => section.sweeps?.length],
    ["Leaderboard", from(standings, redrawn(leaderboard)), hasRuns],
    ["Strength against cost", curves(), hasRuns],
    ["Runs", runs(), hasRuns],
    ["Cross-table", from(({ cross, cycles }) => ({ cross, cycles }), redrawn(crossTable)), (section) => hasRuns(section) && scale === "elo"],
    ["Games", viewer(), hasRuns],
  ].map(([title, { node, update }, isWanted]) => ({ title, node: element("div", {}, element("h3", {}, title), node), update, isWanted }));
  const [heading, body] = [element("h2", {}), element("div", {})];
  const node = element("section", {}, heading, body);
  let section;
  const drawParts = keyed(body, ({ title }) => title, (part) => ({ node: part.node, update: () => part.update(section) }));
  return {
    node,
    update(next) {
      section = next;
      node.id = section.id;
      heading.textContent = section.title;
      drawParts(parts.filter(({ isWanted }) => isWanted(section)));
    },
  };
}

const isLive = document.body.dataset.live === "true";
const statusLine = document.getElementById("status");
const links = redrawn((sections) => sections.map(([id, title]) => element("a", { href: `#${id}` }, title)));
const drawSections = keyed(document.querySelector("main"), ({ game, rules }) => `${rules} ${game}`, gameSection);
let sections = JSON.parse(document.getElementById("data").textContent);

function draw() {
  const titled = sections.map((section, n) => {
    const versions = sections.filter(({ game }) => game === section.game).length;
    return { ...section, id: `game${n}`, title: section.game + (versions > 1 ? `, rules version ${section.rules}` : "") };
  });
  links.update(titled.length > 1 ? titled.map(({ id, title }) => [id, title]) : []);
  drawSections(titled);
}

function tell(text, isStale = true) {
  statusLine.classList.toggle("stale", isStale);
  if (statusLine.textContent !== text) statusLine.textContent = text;
}
const following = () => tell(sections.length ? "Live: this page follows runs as they train." : "There are no runs yet. They appear here when they start.", false);

async function follow(version = "") {
  try {
    if (!document.hidden) {
      const answer = await fetch("data", { headers: { "If-None-Match": version } }); // relative, for a notebook's proxy
      if (answer.ok) {
        sections = await answer.json();
        version = answer.headers.get("ETag") ?? "";
        draw();
      }
      if (answer.ok || answer.status === 304) following();
      else tell(`This may be out of date. ${await answer.text()}`);
    }
  } catch {
    tell("This may be out of date: zero does not answer. It goes on when the report is served again.");
  }
  setTimeout(follow, POLL_MILLISECONDS, version);
}

document.querySelector("nav").append(links.node);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
draw();
if (isLive) {
  following();
  setTimeout(follow, POLL_MILLISECONDS);
}
