
const SPEEDS = ["positions_per_second", "games_per_second"];
const COUNTERS = ["iteration", "train_seconds", "train_games", "blocks", "channels", "sims"];
const number = (value) => value.toLocaleString("en", { maximumSignificantDigits: 3 });

function headline(run) {
  const newest = run.metrics.at(-1);
  const recent = run.metrics.slice(-5).map((row) => row.positions_per_second ?? 0);
  const speed = recent.reduce((sum, each) => sum + each, 0) / recent.length;
  const warnings = run.warnings.length;
  return [
    run.algorithm, run.status, newest && `iteration ${newest.iteration.toLocaleString("en")}`, speed && `${number(speed)} positions/s`,
    warnings && `${warnings} warning${warnings > 1 ? "s" : ""}`,
  ].filter(Boolean).join(", ");
}

function facts({ note, warnings, milestones, settings, remark, doubling }) {
  return [
    doubling && element("p", {}, `It ${doubling}`),
    ...warnings.map((text) => element("p", { className: "warning" }, text)),
    remark && hint(remark),
    note && element("p", { className: "note" }, note),
    milestones.length && element("ul", {}, ...milestones.map((text) => element("li", {}, text))),
    element("p", { className: "settings" }, ...Object.entries(settings).flatMap(([key, value]) => [element("code", {}, `${key}=${value}`), " "])),
  ].filter(Boolean);
}

// A chart for each metric: the losses first, and speed last.
function metricsOf(run) {
  const keys = [...new Set(run.metrics.flatMap(Object.keys))].filter((key) => !COUNTERS.includes(key));
  const rank = (key) => (key.endsWith("loss") ? 0 : SPEEDS.includes(key) ? 2 : 1);
  return keys
    .map((key) => ({ key, rows: run.metrics.filter((row) => (row[key] ?? null) !== null) }))
    .filter(({ key, rows }) => rows.some((row) => row[key]))
    .sort((a, b) => rank(a.key) - rank(b.key));
}

function metricChart() {
  const node = element("div", { className: "metric" });
  return {
    node,
    update({ key, rows }) {
      const trace = { x: rows.map(({ iteration }) => iteration), y: rows.map((row) => row[key]), line: { color: colour(0) } };
      plot(node, [{ ...trace, mode: rows.length > 1 ? "lines" : "markers", hovertemplate: "%{y:.4g} at %{x}<extra></extra>" }], {
        title: { text: label(key.replaceAll("_", " ")), font: { size: 13 }, x: 0, xref: "paper" },
        x: { title: { text: "Iteration", standoff: 4 } }, margin: { t: 28, r: 10, b: 36, l: 40 },
      });
    },
  };
}

// A run's details are drawn only while they are open.
function runDetails(isOnly) {
  const line = element("span", { className: "hint" });
  const name = element("strong", {});
  const text = redrawn(facts);
  const charts = element("div", { className: "metrics" });
  const drawCharts = keyed(charts, ({ key }) => key, metricChart);
  const node = element("details", { open: isOnly }, element("summary", {}, name, " ", line), text.node, charts);
  let run;
  const draw = () => {
    if (!node.open) return;
    const milestones = [...run.milestones, run.forecast].filter(Boolean).map((each) => each.text);
    text.update({ note: run.note, warnings: run.warnings, milestones, settings: { seed: run.seed, ...run.config }, remark: run.remark, doubling: run.last_doubling });
    drawCharts(metricsOf(run));
  };
  node.ontoggle = draw;
  return {
    node,
    update(next) {
      run = next;
      name.textContent ||= run.run;
      line.textContent = headline(run);
      line.classList.toggle("warning", run.warnings.length > 0);
      draw();
    },
  };
}

function runs() {
  const node = element("div", {});
  let isOnly;
  const draw = keyed(node, ({ run }) => run, () => runDetails(isOnly));
  return {
    node,
    update(section) {
      isOnly = section.runs.length === 1;
      draw(section.runs.map((run) => ({ ...run, remark: section.remarks[run.run] })));
    },
  };
}
