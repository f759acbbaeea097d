// Names and notes reach the page only as text nodes, or escaped for Plotly's labels.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
const label = (text) => text.replace(/&/g, "&amp;").replace(/</g, "&lt;").replace(/>/g, "&gt;");
const hint = (text) => element("p", { className: "hint" }, text);
const style = (name) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();
const colour = (number) => style("--series").split(/\s+/).at(number % style("--series").split(/\s+/).length);

// A narrow screen hides the `minor` columns.
function table(className, titles, rows, minor = []) {
  const classes = (column) => ({ className: minor.includes(titles[column]) ? "minor" : "" });
  const cell = (content, column) => (content instanceof Node ? content : element("td", classes(column), content));
  const head = element("thead", {}, element("tr", {}, ...titles.map((title, column) => element("th", classes(column), title))));
  const body = element("tbody", {}, ...rows.map((cells) => element("tr", {}, ...cells.map(cell))));
  return element("div", { className: "scroll" }, element("table", { className }, head, body));
}

// A part of the page is a node and an `update`. This one is drawn anew when its data changes, but not while the reader
// has text selected in it.
function redrawn(draw) {
  const node = element("div", {});
  let shown;
  return {
    node,
    update(data) {
      const text = JSON.stringify(data);
      if (text === shown || (shown && !getSelection().isCollapsed && getSelection().containsNode(node, true))) return;
      const scrolled = node.querySelector(".scroll")?.scrollLeft;
      node.replaceChildren(...draw(data));
      if (scrolled) node.querySelector(".scroll")?.scrollTo(scrolled, 0);
      shown = text;
    },
  };
}

// A part for each item of a list. An item keeps its part for as long as it keeps its key.
function keyed(node, keyOf, make) {
  const parts = new Map();
  return (items) => {
    const keys = items.map(keyOf);
    for (const [key, part] of parts) {
      if (keys.includes(key)) continue;
      part.node.remove();
      parts.delete(key);
    }
    items.forEach((item, n) => {
      if (!parts.has(keys[n])) parts.set(keys[n], make(item));
      const part = parts.get(keys[n]);
      if (node.children[n] !== part.node) node.insertBefore(part.node, node.children[n] ?? null);
      part.update(item);
    });
  };
}

// Plotly keeps the reader's zoom for as long as `revision` stays the same. Under a finger, a swipe scrolls the page.
function plot(node, data, { x, y, revision = "", ...rest }) {
  const touch = matchMedia("(pointer: coarse)").matches;
  const axis = (own) => ({ gridcolor: style("--rule"), zeroline: false, automargin: true, fixedrange: touch, ...own });
  Plotly.react(node, data, {
    paper_bgcolor: style("--paper"), plot_bgcolor: style("--paper"), font: { color: style("--ink") },
    margin: { t: 16, r: 10, b: 40, l: 40 }, showlegend: false, dragmode: touch ? false : "zoom", uirevision: `at ${revision}`,
    xaxis: axis({ rangemode: "tozero", ...x }), yaxis: axis(y), ...rest,
  }, { responsive: true, displayModeBar: false });
}
