// A board, with a button for each cell. One of them takes the keyboard's focus, and the arrow keys move it.
const ARROWS = { ArrowUp: [1, 0], ArrowDown: [-1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const MARKS = ["last", "barred", "hinted", "winning", "dead", "area0", "area1", "movable", "selected", "target"];
const COLOURS = { Black: ["#15171a", "#fff"], White: ["#fbfbfb", "#000"], Red: ["#e0342b", "#fff"], Yellow: ["#f6cf3a", "#000"] };
const CHESS_PIECES = { pawn: "\u265F\uFE0E", knight: "\u265E", bishop: "\u265D", rook: "\u265C", queen: "\u265B", king: "\u265A" };
const HEXAGON_ROW = 0.866; // the height of a row, for a width of 1

/** Give an element the colours of a seat's pieces. */
function paint(node, name, seat) {
  const [fill, ink] = Object.hasOwn(COLOURS, name) ? COLOURS[name] : [`hsl(${seat * 97}deg 70% 38%)`, "#fff"];
  node.style.setProperty("--piece", fill);
  node.style.setProperty("--symbol", ink);
  return node;
}

class Board {
  /** `facts` are those of `view.py`. `onClick` gets the event and the cell's number; without it, the board only shows. */
  constructor(node, facts, onClick) {
    const { cells, columns, rows, names, offBoard, kinds, piecesMove } = facts;
    Object.assign(this, { node, facts, width: columns.length, height: rows.length, buttons: [] });
    this.lean = { hexagons_left: -1, hexagons_right: 1 }[cells] ?? 0;
    this.hasChessmen = kinds.length > 0 && kinds.every(([, name]) => Object.hasOwn(CHESS_PIECES, name));
    node.className = `board ${this.lean ? "hexagons" : cells}`;
    node.classList.toggle("pieces", piecesMove || kinds.length > 1);
    node.classList.toggle("chessmen", this.hasChessmen && kinds.length > 2);
    for (let cell = 0; cell < this.width * this.height; cell++) {
      if (offBoard.includes(cell)) continue;
      const [row, column] = this.placeOf(cell);
      const edges = { left: column === 0, right: column === this.width - 1, bottom: row === 0, top: row === this.height - 1 };
      const button = element(onClick ? "button" : "div", {}, element("span", {}));
      button.className = ["cell", (row + column) % 2 ? "light" : "dark", ...Object.keys(edges).filter((edge) => edges[edge])].join(" ");
      button.ariaLabel = names[cell] ?? `${columns[column] || column + 1}, row ${row + 1}`;
      this.buttons[cell] = button;
      if (!onClick) continue;
      button.tabIndex = -1;
      button.onclick = (event) => onClick(event, cell);
      button.onfocus = () => this.buttons.forEach((each) => (each.tabIndex = each === button ? 0 : -1));
      button.onkeydown = (event) => this.moveFocus(event, row, column);
    }
    const first = this.buttons[(this.height >> 1) * this.width + (this.width >> 1)] ?? this.buttons.find(Boolean);
    if (onClick) first.tabIndex = 0;
    this.turn(false);
  }

  placeOf(cell) {
    return [Math.floor(cell / this.width), cell % this.width];
  }

  /** Lay the cells out on a grid of half cells, upside down or not. Hexagons hold their own names. */
  turn(isTurned) {
    if (isTurned === this.isTurned) return;
    this.isTurned = isTurned;
    const at = (node, row, half, span = 2) => ((node.style.gridArea = `${row + 1} / ${half + 2} / span 1 / span ${span}`), node);
    const line = (row) => (isTurned ? row : this.height - 1 - row);
    const halves = this.buttons.map((_, cell) => this.placeOf(cell)).map(([row, column]) => (isTurned ? -1 : 1) * (2 * column + this.lean * row));
    const [least, most] = [Math.min, Math.max].map((end) => end(...halves.flat()));
    const across = (most - least) / 2 + 1;
    const labels = [
      ...this.facts.rows.map((name, row) => at(element("span", {}, name), line(row), -1, 1)),
      ...this.facts.columns.map((name, column) => at(element("span", {}, name), this.height, 2 * (isTurned ? this.width - 1 - column : column))),
    ];
    const cells = this.buttons.map((button, cell) => at(button, line(this.placeOf(cell)[0]), halves[cell] - least));
    this.node.replaceChildren(...cells.flat(), ...(this.lean ? [] : labels));
    this.node.style.setProperty("--columns", across);
    this.node.style.setProperty("--halves", 2 * across);
    this.shape = across / (this.lean ? HEXAGON_ROW * this.height + 0.3 : this.height);
  }

  moveFocus(event, row, column) {
    if (!(event.key in ARROWS)) return;
    event.preventDefault();
    const [up, right] = ARROWS[event.key].map((step) => (this.isTurned ? -step : step));
    while ((row += up) >= 0 && row < this.height && (column += right) >= 0 && column < this.width) {
      const next = this.buttons[row * this.width + column];
      if (next) return next.focus();
    }
  }

  /** What is written on a piece of this kind. Of two kinds, the first is plain. */
  symbolOf(kind) {
    const { kinds } = this.facts;
    if (kinds.length < 3 && !kind) return "";
    const [letter, name] = kinds[kind];
    return this.hasChessmen ? CHESS_PIECES[name] : letter.replace("*", "\u2605");
  }

  /** `marks` has a set of cells for some of MARKS, and `heat` a share for some cells. No button is ever `disabled`,
   * which would take the focus from it. */
  draw(pieces, marks, heat = new Map(), isActive = () => false) {
    const { seats, kinds, names } = this.facts;
    const hottest = Math.max(...heat.values());
    this.buttons.forEach((button, cell) => {
      const isPiece = pieces?.[cell] >= 0;
      const [seat, kind] = isPiece ? [pieces[cell] % seats.length, Math.floor(pieces[cell] / seats.length)] : [];
      const share = heat.get(cell) >= 0.005 ? heat.get(cell) : 0;
      const marked = MARKS.filter((mark) => marks[mark]?.has(cell));
      for (const mark of MARKS) button.classList.toggle(mark, marked.includes(mark));
      for (const each of [0, 1]) button.classList.toggle(`seat${each}`, seat === each);
      button.classList.toggle("stone", isPiece);
      button.classList.toggle("hot", share > 0);
      if (isPiece) paint(button, seats[seat], seat);
      button.style.setProperty("--heat", share && 0.25 + (0.7 * share) / hottest);
      const plain = isPiece ? this.symbolOf(kind) : this.lean ? (names[cell] ?? "") : "";
      button.firstChild.textContent = share ? `${Math.round(100 * share)}%` : plain;
      button.ariaDisabled = !isActive(cell);
      const what = isPiece ? `${seats[seat]}${kinds.length > 1 ? ` ${kinds[kind][1]}` : ""}` : "empty";
      button.ariaDescription = [what, ...marked.filter((mark) => ["dead", "selected", "target"].includes(mark))].join(", ");
    });
  }
}
