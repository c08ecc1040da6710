"use strict";

const number = (least, most, style = "decimal") =>
  new Intl.NumberFormat("en", { style, minimumFractionDigits: least, maximumFractionDigits: most })
    .format;
const FORMATS = {
  id: String,
  count: number(0, 0),
  decimal: number(2, 2),
  share: number(1, 1, "percent"),
  rate: number(2, 2, "percent"),
};
const isNarrow = matchMedia("(max-width: 860px)").matches;
const inOrder = new Intl.Collator("en", { numeric: true }).compare;
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

// Data reaches the page only through `textContent`, so it is never read as markup.
function add(parent, tag, className = "", text = "") {
  const element = parent.appendChild(document.createElement(tag));
  if (className) element.className = className;
  element.textContent = text;
  return element;
}

// A cell is null, a number, a place in `texts`, or a phrase:
// [its text, how many terms were cut, ...its terms], where ~place marks a term.
const unmarked = (place) => (place < 0 ? ~place : place);
const placesOf = (cell) => (Array.isArray(cell) ? [cell[0], ...cell.slice(2).map(unmarked)] : [cell]);

function showListing(root) {
  const data = JSON.parse(root.querySelector("script").textContent);
  const { texts, rows } = data;
  const page = isNarrow && root.querySelector("input") ? data.page / 2 : data.page;
  const columns = data.columns
    .map((column, index) => ({ ...column, index, format: FORMATS[column.kind] }))
    .filter(({ index }) => rows.some((row) => row[index] !== null));
  const search = root.querySelector("input");
  const table = add(add(root, "div", "frame"), "table");
  const head = add(add(table, "thead"), "tr");
  const body = add(table, "tbody");
  const foot = add(root, "div", "pager");
  const status = add(foot, "span");
  const more = add(foot, "button", "", "Show more");
  let sorted = rows;
  let found = rows;

  const textOf = (cell) => placesOf(cell).map((place) => texts[place]).join(" ");

  function fill(element, cell, { kind, format }) {
    if (format) {
      element.textContent = format(cell);
      if (kind === "share") add(element, "i").style.setProperty("--share", `${100 * cell}%`);
    } else if (kind === "phrase") {
      const [text, cut, ...terms] = cell;
      if (texts[text]) add(element, "div", "", texts[text]);
      for (const term of terms) {
        add(element, "span", term < 0 ? "term marked" : "term", texts[unmarked(term)]);
      }
      if (cut) add(element, "small", "", `and ${FORMATS.count(cut)} more`);
    } else {
      element.textContent = texts[cell];
    }
  }

  function extend(count) {
    for (const row of found.slice(body.rows.length, body.rows.length + count)) {
      const line = add(body, "tr");
      for (const column of columns) {
        const element = add(line, "td", column.format ? `number ${column.kind}` : column.kind);
        element.dataset.title = column.title;
        if (row[column.index] !== null) fill(element, row[column.index], column);
      }
    }
    const shown = body.rows.length;
    status.textContent = shown
      ? `${FORMATS.count(shown)} of ${FORMATS.count(found.length)}`
      : "Nothing matches.";
    more.hidden = shown === found.length;
    foot.hidden = rows.length <= page && shown > 0;
  }

  let plain;
  function matching(words) {
    plain ??= texts.map(folded);
    const holders = words.map((word) => plain.map((text) => text.includes(word)));
    const searched = columns.filter((column) => column.is_searched && !column.format);
    return sorted.filter((row) => {
      const places = searched.flatMap(({ index }) => placesOf(row[index]));
      return holders.every((holds) => places.some((place) => holds[place]));
    });
  }

  function refresh() {
    const words = folded(search?.value ?? "").split(/\s+/).filter(Boolean);
    found = words.length ? matching(words) : sorted;
    body.replaceChildren();
    extend(page);
  }

  function sortBy(column, header) {
    const before = header.getAttribute("aria-sort");
    const rises = before ? before === "descending" : !column.format || column.kind === "id";
    for (const other of head.children) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", rises ? "ascending" : "descending");
    const compare = column.format ? (a, b) => a - b : inOrder;
    const keyed = rows
      .filter((row) => row[column.index] !== null)
      .map((row) => [column.format ? row[column.index] : textOf(row[column.index]), row])
      .sort(([a], [b]) => (rises ? compare(a, b) : compare(b, a)));
    sorted = [...keyed.map(([, row]) => row), ...rows.filter((row) => row[column.index] === null)];
    refresh();
  }

  for (const column of columns) {
    const header = add(head, "th", column.format ? "number" : "");
    header.scope = "col";
    add(header, "button", "", column.title).title = column.hint;
    header.addEventListener("click", () => sortBy(column, header));
  }
  status.setAttribute("role", "status");
  search?.addEventListener("input", refresh);
  more.addEventListener("click", () => extend(Math.max(page, body.rows.length)));
  refresh();
}

document.querySelectorAll(".listing").forEach(showListing);

const sectorButtons = document.querySelectorAll(".matrix button");
for (const chosen of sectorButtons) {
  chosen.addEventListener("click", () => {
    for (const button of sectorButtons) {
      button.setAttribute("aria-pressed", button === chosen);
      document.getElementById(button.getAttribute("aria-controls")).hidden = button !== chosen;
    }
    document.querySelector(".panels").scrollIntoView({ block: "nearest" });
  });
}
