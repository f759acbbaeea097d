
const COSTS = { time: "Training time without start-up (minutes)", iterations: "Iterations", games: "Self-play games", "device-hours": "Device-hours" };
const clock = (seconds) => (seconds < 120 ? `${Math.round(seconds)} seconds` : seconds < 7200 ? `${number(seconds / 60)} minutes` : `${number(seconds / 3600)} hours`);
const whole = (count) => Math.round(count).toLocaleString("en");
const COST_TEXTS = {
  time: (cost) => `${clock(cost)} of training`, iterations: (cost) => `${whole(cost)} iterations`,
  games: (cost) => `${whole(cost)} self-play games`, "device-hours": (cost) => `${number(cost)} device-hours`,
};
const LABEL_PIXELS = 15;
const MOST_BANDS = 8; // more would hide each other

function traces(curve, ink, { scale, unit, banded, forecasts, costText }) {
  const round = (number) => (scale === "elo" ? Math.round(number) : Number(number.toPrecision(4)));
  const at = (points, y) => ({ x: points.map(({ cost }) => cost / unit), y: points.map(y), name: label(curve.label) });
  const about = (points, strength) => ({
    hovertemplate: "%{text}<extra></extra>",
    text: points.map((each) => `${label(each.agent ?? curve.label)}: ${strength(each)}, from ${each.rated_games} games<br>after ${costText(each.cost)}`),
  });
  const estimate = ({ value, high }) => `${round(value)} ±${round(high - value)}`;
  const rated = curve.points.filter(({ value }) => value !== null);
  const bounded = curve.points.filter(({ value }) => value === null);
  const isLine = curve.joined && rated.length > 1;
  const edge = { mode: "lines", line: { width: 0 }, hoverinfo: "skip" };
  const expected = forecasts ? curve.expected : [];
  const fan = expected.length ? [
    { ...edge, ...at(expected, ({ low }) => low) },
    { ...edge, ...at(expected, ({ high }) => high), fill: "tonexty", fillcolor: `${ink}14` },
    {
      ...at(expected, ({ value }) => value), mode: "lines", line: { color: ink, dash: "dash" }, hovertemplate: "%{text}<extra></extra>",
      text: expected.map(({ value, low, high }) => `${label(curve.label)}: forecast ${round(value)}, 80% range ${round(low)} to ${round(high)}`),
    },
  ] : [];
  return [
    isLine && banded && { ...edge, ...at(rated, ({ low }) => low) },
    isLine && banded && { ...edge, ...at(rated, ({ high }) => high), fill: "tonexty", fillcolor: `${ink}2b` },
    rated.length && {
      ...at(rated, ({ value }) => value), ...about(rated, estimate), line: { color: ink }, marker: { color: ink },
      mode: !isLine ? "markers" : banded ? "lines+markers" : "lines",
      error_y: { visible: !isLine, array: rated.map(({ value, high }) => high - value), color: ink },
    },
    bounded.length && {
      ...at(bounded, ({ low, high }) => low ?? high), ...about(bounded, ({ low }) => (low === null ? "at most this" : "at least this")),
      mode: "markers", marker: { color: ink, size: 11, symbol: bounded.map(({ low }) => `triangle-${low === null ? "down" : "up"}-open`) },
    },
    curve.history.length && {
      ...at(curve.history, ({ value }) => value), ...about(curve.history, (each) => `${estimate(each)} by its exporter`),
      mode: curve.history.length > 1 ? "lines" : "markers", line: { color: ink, dash: "dot" }, marker: { color: ink, symbol: "circle-open" },
    },
    ...fan,
  ].filter(Boolean);
}

// The landmarks up to the first that is above all curves. Where two labels would collide, only the higher is drawn.
function landmarks(references, data, pixels) {
  const strengths = data.flatMap(({ y }) => y);
  const [lowest, highest] = [Math.min(...strengths), Math.max(...strengths)];
  const top = Math.max(highest, Math.min(...references.map(({ value }) => value).filter((value) => value > highest), highest + 2 * (highest - lowest) + 500));
  const near = references.filter(({ value }) => value <= top).sort((a, b) => b.value - a.value);
  const room = (1.15 * (Math.max(highest, near[0]?.value ?? highest) - Math.min(lowest, near.at(-1)?.value ?? lowest)) * LABEL_PIXELS) / pixels;
  const drawn = near.reduce((kept, each) => (kept.length && kept.at(-1).value - each.value < room ? kept : [...kept, each]), []);
  const faint = style("--faint");
  return {
    shapes: drawn.map(({ value }) => ({ type: "line", xref: "paper", x0: 0, x1: 1, y0: value, y1: value, line: { color: faint, width: 1, dash: "dot" } })),
    annotations: drawn.map(({ name, value }) => (
      { text: label(name.slice(0, 40)), xref: "paper", x: 1, y: value, yanchor: "bottom", borderpad: 0, showarrow: false, font: { color: faint, size: 11 } })),
  };
}

function curves() {
  const axis = element("select", { ariaLabel: "Cost" }, ...Object.entries(COSTS).map(([value, name]) => element("option", { value }, name)));
  const filter = element("input", { type: "search", placeholder: "Filter by name", ariaLabel: "Filter by name" });
  const wantsForecasts = element("input", { type: "checkbox", checked: true });
  const forecastSwitch = element("label", {}, wantsForecasts, " Forecasts");
  const chart = element("div", { className: "plot" });
  const legend = element("div", { className: "legend" });
  const caption = hint("");
  const drawing = element("div", {}, element("div", { className: "tools" }, axis, filter, forecastSwitch), chart, legend, caption);
  const remarks = redrawn((texts) => texts.map((text) => element("p", { className: "remark" }, text)));
  const isTicked = new Map(); // by run, since seeds join one curve as they finish
  const isShown = ({ runs }) => runs.some((run) => isTicked.get(run)) || !runs.some((run) => isTicked.has(run));
  const tick = ({ runs }, checked) => runs.forEach((run) => isTicked.set(run, checked));
  let section;

  const entries = keyed(legend, ({ key }) => key, () => {
    const box = element("input", { type: "checkbox" });
    const name = element("span", {});
    return {
      node: element("label", {}, box, name),
      update({ curve, ink }) {
        box.style.accentColor = ink;
        box.checked = isShown(curve);
        box.onchange = () => {
          tick(curve, box.checked);
          draw();
        };
        if (name.textContent !== curve.label) name.textContent = curve.label;
      },
    };
  });

  function draw() {
    const drawable = section.curves[axis.value]
      .map((curve, number) => ({ curve, key: curve.runs[0], ink: colour(number) }))
      .filter(({ curve }) => curve.points.length || curve.history.length);
    const wanted = filter.value.trim().toLowerCase().replaceAll("*", "");
    const listed = drawable.filter(({ curve }) => [curve.label, ...curve.runs].some((name) => name.toLowerCase().includes(wanted)));
    for (const { curve } of drawable) tick(curve, isShown(curve));
    const shown = listed.filter(({ curve }) => isShown(curve));
    const banded = shown.length <= MOST_BANDS;
    forecastSwitch.hidden = !banded || !shown.some(({ curve }) => curve.expected.length);
    const how = { scale: section.scale, unit: axis.value === "time" ? 60 : 1, costText: COST_TEXTS[axis.value], banded, forecasts: !forecastSwitch.hidden && wantsForecasts.checked };
    const data = shown.flatMap(({ curve, ink }) => traces(curve, ink, how));
    drawing.hidden = !drawable.length;
    filter.hidden = drawable.length <= MOST_BANDS && !wanted;
    chart.hidden = !data.length;
    entries(listed);
    caption.textContent = data.length ? explanation(section, shown, banded) + (how.forecasts ? " Dashes are forecasts, with 80% ranges." : "") : "No curve is chosen.";
    remarks.update([...(drawable.length ? [] : ["No run has a rating yet, so there is no curve to draw."]), ...Object.values(section.remarks)]);
    if (!data.length) return;
    plot(chart, data, {
      x: { title: { text: COSTS[axis.value] } }, revision: axis.value,
      y: { title: { text: section.scale === "elo" ? `Elo ${label(section.scale_text)}` : "Mean return" } },
      ...landmarks(section.references, data, chart.clientHeight - 70),
    });
  }

  axis.onchange = filter.oninput = wantsForecasts.onchange = draw;
  return {
    node: element("div", {}, drawing, remarks.node),
    update(next) {
      section = next;
      draw();
    },
  };
}

function explanation({ scale, ladder, ladder_margin: ladderMargin, anchor }, shown, banded) {
  if (!banded) return `Choose at most ${MOST_BANDS} curves to see their 95% intervals.`;
  const seeds = shown.some(({ curve }) => curve.runs.length > 1) ? " Those of several seeds include their spread." : "";
  if (ladderMargin && !anchor) return `Bands are 95% intervals against the nearest rungs.${seeds}`;
  if (scale === "return" || ladder) return `Bands are 95% intervals.${seeds}`;
  return `Bands are 95% intervals of the distance from ${anchor ?? "random"}.${seeds} Neighbours share most of that error, so a curve's shape is surer than its height.`;
}
