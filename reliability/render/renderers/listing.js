// A whole table, with search, filters and sorting. Only one page of its rows is in the document.
// A column has each distinct cell once in `texts`, and a position among those per row in `codes`.

const PAGE_ROWS = 25;
const MOST_OPTIONS = 500;
const LONG_CELL = 18;
const collator = new Intl.Collator("en", { numeric: true });

function textAt(column, row) {
  return column.texts[column.codes[row]];
}

function setText(column, row, text) {
  if (!column.texts.includes(text)) {
    column.texts.push(text);
    column.ranks = column.folded = null;
  }
  column.codes[row] = column.texts.indexOf(text);
}

function folded(text) {
  return (text ?? "").normalize("NFKC").toLowerCase();
}

/** Each distinct cell's place in the column's order, or NaN for an empty one. */
function ranksOf(column) {
  if (column.values) return column.values.map((value) => value ?? NaN);
  const { texts } = column;
  const filled = [...texts.keys()].filter((code) => texts[code] !== null);
  const numbers = filled.every((code) => Number.isFinite(Number(texts[code])));
  filled.sort((a, b) => (numbers ? texts[a] - texts[b] : collator.compare(texts[a], texts[b])));
  const ranks = texts.map(() => NaN);
  filled.forEach((code, rank) => (ranks[code] = rank));
  return ranks;
}

class Listing {
  /** `rows` limits it to some rows. `onOpen` takes the place of opening a row in the table. */
  constructor(data, { rows, columns, onOpen, onSelect } = {}) {
    Object.assign(this, { data, onOpen, onSelect });
    this.rows = rows ?? [...Array(data.size).keys()];
    this.columns = columns ?? data.columns.filter((column) => column.kind !== "key");
    this.selected = this.rows;
    this.hidden = new Set();
    this.filters = new Map();
    this.opened = new Map();
    this.order = null;
    this.start = 0;
    this.pageRows = PAGE_ROWS;

    this.search = element("input", { type: "search", oninput: () => this.select() });
    this.head = element("tr");
    this.body = element("tbody");
    this.status = element("span", { role: "status" });
    this.printed = element("p", { className: "note printed" });
    this.back = button("Previous rows", () => this.turn(-1));
    this.forward = button("Next rows", () => this.turn(1));
    const filters = this.columns.filter((column) => column.kind === "category");
    const table = element("table", {}, element("thead", {}, this.head), this.body);
    const cap = `This page holds the first ${count(data.size)} of all ${count(data.total)} ${data.noun}.`;
    this.node = element("div", {}, [
      data.total > data.size ? element("p", { className: "cap" }, `${cap} ${data.export}`) : [],
      element("div", { className: "controls" }, [
        element("label", { className: "field" }, "search", this.search),
        filters.map((column) => this.filter(column)),
      ]),
      element("div", { className: "scroll", tabIndex: 0 }, table),
      element("div", { className: "controls centred" }, this.back, this.forward, this.status),
      this.printed,
      data.note ? element("p", { className: "note" }, data.note) : [],
    ]);
    this.drawHead();
    this.draw();
  }

  get shown() {
    return this.columns.filter((column) => !this.hidden.has(column));
  }

  get tabulated() {
    return this.shown.filter((column) => !column.detail);
  }

  filter(column) {
    const used = column.changing ? column.texts.keys() : this.rows.map((row) => column.codes[row]);
    const codes = [...new Set(used)];
    if (codes.length < 2 || codes.length > MOST_OPTIONS) return [];
    const ranks = (column.ranks ??= ranksOf(column));
    codes.sort((a, b) => (ranks[a] + 1 || 0) - (ranks[b] + 1 || 0));
    const menu = element("select", { onchange: () => this.select(), "aria-label": column.name }, [
      element("option", { value: "" }, "all"),
      codes.map((code) => element("option", { value: code }, visible(column.texts[code] ?? "(none)"))),
    ]);
    this.filters.set(column, menu);
    return element("label", { className: "field" }, visible(column.name), menu);
  }

  /** A hidden column is neither shown nor searched, and no longer filters or sorts. */
  hide(columns) {
    this.hidden = new Set(columns);
    for (const [column, menu] of this.filters) {
      menu.parentNode.hidden = this.hidden.has(column);
      if (this.hidden.has(column)) menu.value = "";
    }
    if (this.hidden.has(this.order?.column)) this.order = null;
    this.drawHead();
    this.select();
  }

  /** Keep the rows that pass every filter and hold every word of the search, and sort them. */
  select() {
    let rows = this.rows;
    for (const [{ codes }, menu] of this.filters) {
      const code = Number(menu.value);
      if (menu.value !== "") rows = rows.filter((row) => codes[row] === code);
    }
    for (const word of folded(this.search.value).split(/\s+/).filter(Boolean)) {
      const searched = this.shown.map((column) => ({
        codes: column.codes,
        holds: (column.folded ??= column.texts.map(folded)).map((text) => text.includes(word)),
      }));
      rows = rows.filter((row) => searched.some(({ codes, holds }) => holds[codes[row]]));
    }
    if (this.order) {
      const { column, sign } = this.order;
      const ranks = (column.ranks ??= ranksOf(column));
      const keys = ranks.map((rank) => (Number.isNaN(rank) ? Infinity : sign * rank));
      rows = [...rows].sort((a, b) => keys[column.codes[a]] - keys[column.codes[b]] || 0);
    }
    this.selected = rows;
    this.start = 0;
    this.draw();
    this.onSelect?.();
  }

  /** Up, then down, then as the report had it. */
  sortBy(column) {
    const sign = this.order?.column === column ? this.order.sign : 0;
    this.order = sign < 0 ? null : { column, sign: sign ? -1 : 1 };
    this.drawHead();
    this.head.children[this.tabulated.indexOf(column)].firstChild.focus();
    this.select();
  }

  turn(pages) {
    this.start += pages * PAGE_ROWS;
    this.draw();
  }

  /** On paper the table starts at its top, and runs longer. */
  setPrinting(printing) {
    if (printing) this.screenStart ??= this.start;
    this.start = printing ? 0 : (this.screenStart ?? this.start);
    if (!printing) this.screenStart = null;
    this.pageRows = printing ? this.data.printed : PAGE_ROWS;
    this.draw();
  }

  drawHead() {
    const cells = this.tabulated.map((column) => {
      const sorter = button(this.words(column.name), () => this.sortBy(column), { className: "plain" });
      const cell = element("th", { scope: "col", className: column.values ? "" : "words" }, sorter);
      if (this.order?.column === column) {
        cell.setAttribute("aria-sort", this.order.sign > 0 ? "ascending" : "descending");
      }
      return cell;
    });
    this.head.replaceChildren(...cells);
  }

  draw() {
    const { selected, start, data } = this;
    const rows = selected.slice(start, start + this.pageRows);
    this.body.replaceChildren(...rows.flatMap((row) => this.lines(row)));
    const among = selected.length < this.rows.length ? `, selected from ${count(this.rows.length)}` : "";
    const range = `${count(start + 1)} to ${count(start + rows.length)} of ${count(selected.length)}`;
    const status = rows.length ? `${range} ${data.noun}${among}.` : `No ${data.noun} match.`;
    this.status.textContent = status;
    this.printed.textContent = rows.length < this.rows.length ? `${status} ${data.export}` : status;
    this.back.disabled = start === 0;
    this.forward.disabled = start + rows.length >= selected.length;
    this.back.hidden = this.forward.hidden = selected.length <= PAGE_ROWS;
  }

  /** A row's line in the table, and the line under it if it is open. */
  lines(row) {
    const [first, ...rest] = this.tabulated;
    const opener = button(this.words(textAt(first, row)), () => this.open(row, opener), {
      className: "plain",
      ...(this.onOpen ? {} : { "aria-expanded": this.opened.has(row) }),
    });
    const line = element("tr", {}, this.cell(first, row, opener), rest.map((c) => this.cell(c, row)));
    return this.opened.has(row) ? [line, this.opened.get(row)] : [line];
  }

  cell(column, row, content) {
    const text = textAt(column, row);
    if (column.kind === "prose") {
      const start = element("div", { className: "clamped", dir: "auto" }, visible(text));
      return element("td", { className: "words long prose" }, start);
    }
    const className = column.values ? "" : text?.length > LONG_CELL ? "words long" : "words";
    return element("td", { className }, content ?? this.words(text));
  }

  open(row, opener) {
    if (this.onOpen) return this.onOpen(row);
    if (this.opened.has(row)) {
      this.opened.get(row).remove();
      this.opened.delete(row);
    } else {
      const details = element("div", { className: "opened" }, this.details(row), this.within(row));
      const line = element("tr", {}, element("td", { colSpan: this.tabulated.length }, details));
      this.opened.set(row, line);
      opener.closest("tr").after(line);
    }
    opener.setAttribute("aria-expanded", this.opened.has(row));
  }

  /** Everything about a row, with its text in full. */
  details(row, columns = this.shown.slice(1)) {
    const filled = columns.filter((column) => textAt(column, row) !== null);
    const prose = filled.filter((column) => column.kind === "prose");
    const facts = filled.filter((column) => column.kind !== "prose").map((column) => [
      element("dt", {}, this.words(column.name)),
      element("dd", {}, this.words(textAt(column, row))),
    ]);
    const text = (column) => [
      ...(column.name === "text" ? [] : [element("h4", {}, this.words(column.name))]),
      element("p", { className: "text", dir: "auto" }, visible(textAt(column, row))),
    ];
    return [...prose.flatMap(text), element("dl", {}, facts)];
  }

  within(row) {
    const { within } = this.data;
    if (!within) return [];
    const [owner, ...columns] = within.columns;
    const code = owner.texts.indexOf(textAt(this.columns[0], row));
    const rows = [...owner.codes.keys()].filter((i) => owner.codes[i] === code);
    return new Listing(within, { rows, columns }).node;
  }

  words(text) {
    return isolated(text, this.data.rightToLeft);
  }
}
