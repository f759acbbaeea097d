// The board: a button for each cell. One of them takes the keyboard's focus, and the arrow keys move it.
const $ = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const ARROWS = { ArrowUp: [1, 0], ArrowDown: [-1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const MARKS = ["last", "barred", "hinted", "winning", "dead", "area0", "area1"];

class Board {
  /** `onClick` gets the event and the cell's number. */
  constructor({ columns, rows, row_labels, style, moves, placed }, seatNames, onClick) {
    Object.assign(this, { rows, columns: columns.length, seatNames, buttons: [] });
    const board = $("board");
    board.className = style;
    board.hidden = style === "text";
    board.style.setProperty("--columns", this.columns);
    document.querySelector("main").style.setProperty("--shape", rows ? this.columns / rows : 9);
    for (let row = rows - 1; row >= 0; row--) {
      board.append(element("span", {}, row_labels[row]));
      for (const [column, name] of columns.entries()) {
        const cell = row * this.columns + column;
        const edges = { left: column === 0, right: column === this.columns - 1, bottom: row === 0, top: row === rows - 1 };
        const button = element("button", { tabIndex: -1 }, element("span", {}));
        button.className = ["cell", ...Object.keys(edges).filter((edge) => edges[edge])].join(" ");
        button.ariaLabel = placed && style !== "falling" ? moves[cell] : `${name || column + 1}, row ${row + 1}`;
        button.onclick = (event) => onClick(event, cell);
        button.onfocus = () => this.buttons.forEach((each) => (each.tabIndex = each === button ? 0 : -1));
        button.onkeydown = (event) => this.moveFocus(event, row, column);
        board.append((this.buttons[cell] = button));
      }
    }
    board.append(...["", ...columns].map((name) => element("span", {}, name)));
    if (rows) this.buttons[(rows >> 1) * this.columns + (this.columns >> 1)].tabIndex = 0;
  }

  moveFocus(event, row, column) {
    if (!(event.key in ARROWS)) return;
    event.preventDefault();
    const [up, right] = ARROWS[event.key];
    const within = (place, count) => Math.min(count - 1, Math.max(0, place));
    this.buttons[within(row + up, this.rows) * this.columns + within(column + right, this.columns)].focus();
  }

  /** `marks` has a set of cells for some of MARKS, and `heat` a share for some cells. No button is ever `disabled`,
   * which would take the focus from it. */
  draw(stones, marks, heat, isActive) {
    const hottest = Math.max(...heat.values());
    for (const [cell, button] of this.buttons.entries()) {
      const seat = stones[cell];
      const share = heat.get(cell) >= 0.005 ? heat.get(cell) : 0;
      const marked = MARKS.filter((mark) => marks[mark]?.has(cell));
      for (const mark of MARKS) button.classList.toggle(mark, marked.includes(mark));
      for (const each of [0, 1]) button.classList.toggle(`seat${each}`, seat === each);
      button.classList.toggle("stone", seat !== EMPTY);
      button.style.setProperty("--seat", seat);
      button.style.setProperty("--heat", share && 0.25 + (0.7 * share) / hottest);
      button.firstChild.textContent = share ? `${Math.round(100 * share)}%` : "";
      button.ariaDisabled = !isActive(cell);
      button.ariaDescription = `${this.seatNames[seat] ?? "empty"}${marked.includes("dead") ? ", dead" : ""}`;
    }
  }
}
