// Deciding on rows. A row changes at once and stays where it is; requests follow in order.

import { all, ask, one, tell } from "./common.js";

const table = one("#rows");
const rows = all("#rows tbody tr");
const bulk = one("#bulk");
const history = [];
const saved = new Map(); // what the server has of each row
let sending = Promise.resolve();
let unsent = 0;
let current;
let isStepping = false; // through a closed menu, by keys

const field = (row, name) => one(`select[name=${name}]`, row);
const box = (row) => one(".pick input", row);
const selected = () => rows.filter((row) => box(row).checked);
const tabOf = (row, verdict) =>
  ({ accepted: "upload", dismissed: "dismissed" })[verdict] ?? `${row.dataset.kind}s`;

function stateOf(row) {
  const [place, match] = ["place", "match"].map((name) => field(row, name)?.value);
  return { row, verdict: row.dataset.verdict, place, match };
}
const shown = new Map(rows.map((row) => [row, stateOf(row)]));

function offer(select, place) {
  if (all("option", select).some((option) => option.value === place)) return;
  select.prepend(new Option([...new Set(JSON.parse(place))].reverse().filter(Boolean).join(" · "), place));
}

function fill(select) {
  if (select.name !== "place" || select.dataset.isFilled) return;
  select.dataset.isFilled = "yes";
  const { kind } = select.closest("[data-kind]").dataset;
  const options = all("option", one(`#${kind}-places`).content.cloneNode(true));
  select.append(...options.filter((option) => option.value !== select.value));
}

function show(state) {
  const { row, verdict, place, match } = state;
  for (const [tab, step] of [[tabOf(row, row.dataset.verdict), -1], [tabOf(row, verdict), 1]]) {
    const count = one(`[data-count=${tab}]`);
    count.textContent = Number(count.textContent) + step;
  }
  row.dataset.verdict = verdict;
  for (const button of all(".verdicts button", row)) {
    const isOn = button.value === verdict;
    const labels = { accepted: ["Accept", "Accepted"], dismissed: ["Dismiss", "Dismissed"], "": ["Restore", "Restored"] };
    button.ariaPressed = isOn;
    button.textContent = labels[button.value][Number(isOn)];
  }
  if (place) {
    offer(field(row, "place"), place);
    field(row, "place").value = place;
    field(row, "match").value = match;
  }
  shown.set(row, state);
}

async function save(states) {
  const changed = states.filter(({ row, verdict }) => verdict || saved.get(row).verdict);
  const query = new URLSearchParams({ advertiser: table.dataset.advertiser });
  for (const group of Map.groupBy(changed, (state) => state.row.dataset.kind + state.verdict).values()) {
    const items = group.map(({ row, verdict, place, match }) => {
      const [campaign, ad_group] = JSON.parse(place ?? "[]");
      const { term } = row.dataset;
      return verdict === "accepted" ? { term, campaign, ad_group, match_type: match } : { term };
    });
    const body = JSON.stringify({ kind: group[0].row.dataset.kind, verdict: group[0].verdict || null, items });
    await ask(`/api/decisions?${query}`, { method: "POST", headers: { "Content-Type": "application/json" }, body });
    for (const state of group) saved.set(state.row, state);
  }
}

function apply(states) {
  states.forEach(show);
  table.ariaBusy = Boolean(++unsent);
  sending = sending
    .then(() => save(states))
    .catch((error) => {
      for (const { row } of states) show(saved.get(row));
      tell(`Not saved. ${error.message}`, { isError: true });
    })
    .finally(() => (table.ariaBusy = Boolean(--unsent)));
}

function change(targets, changes) {
  if (!targets.length) return;
  history.push(targets.map((row) => shown.get(row)));
  apply(targets.map((row) => ({ ...shown.get(row), ...changes })));
  const verb = { accepted: "Accepted", dismissed: "Dismissed", "": "Took back" }[changes.verdict] ?? "Changed";
  tell(`${verb} ${targets.length > 1 ? `${targets.length} terms` : `“${targets[0].dataset.term}”`}.`, { canUndo: true });
}

function undo() {
  const before = history.pop();
  if (!before) return tell("There is nothing to undo.");
  apply(before);
  moveTo(before[0].row);
  tell("Undone.", { canUndo: history.length > 0 });
}

function select(chosen = selected()) {
  for (const row of rows) box(row).checked = chosen.includes(row);
  one("thead input", table).checked = chosen.length === rows.length;
  one("b", bulk).textContent = `${chosen.length} selected`;
  bulk.hidden = !chosen.length;
}

function moveTo(row, takesFocus = true) {
  if (!row) return;
  current?.classList.remove("current");
  (current = row).classList.add("current");
  if (!takesFocus) return;
  row.focus({ preventScroll: true });
  row.scrollIntoView({ block: "nearest" });
}
const step = (by) => moveTo(rows[rows.indexOf(current) + by]);

/** On the selected rows or, with none, on the current one. */
function decide(verdict) {
  const chosen = selected();
  change(chosen.length ? chosen : [current], { verdict });
  if (chosen.length) select([]);
  else step(1);
}

function askForPlace(campaign) {
  const dialog = one("#new-place");
  const form = one("form", dialog);
  form.campaign.value ||= campaign ?? "";
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((answer) => {
    dialog.onclose = () =>
      answer(dialog.returnValue === "use" && JSON.stringify([form.campaign.value, form.ad_group.value]));
  });
}

async function onChange({ target }) {
  const row = target.closest("tbody tr");
  if (target.type === "checkbox") return select(row ? selected() : target.checked ? rows : []);
  const { kind } = target.closest("[data-kind]")?.dataset ?? {};
  const targets = row ? [row] : selected().filter((one) => !kind || one.dataset.kind === kind);
  let { value } = target;
  target.value = row ? shown.get(row)[target.name] : "";
  if (value === "new") value = await askForPlace(JSON.parse(shown.get(row ?? current).place)[0]);
  if (value) change(targets, { [target.name]: value });
  // Or the next key would choose from the menu, and not act on the row.
  if (!isStepping) current.focus({ preventScroll: true });
}

const KEYS = {
  j: () => step(1),
  k: () => step(-1),
  ArrowDown: () => step(1),
  ArrowUp: () => step(-1),
  a: () => decide("accepted"),
  d: () => decide("dismissed"),
  u: undo,
  x: () => box(current).click(),
  g: () => {
    field(current, "place")?.focus();
    field(current, "place")?.showPicker?.();
  },
  m: () => {
    const next = { exact: "phrase", phrase: "broad", broad: "exact" }[shown.get(current).match];
    if (next) change([current], { match: next });
  },
  "/": () => one("input[type=search]").select(),
  Escape: () => select([]),
};

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || one("dialog[open]")) return;
  isStepping = event.target.matches("select");
  if (event.target.matches("select, input:not([type=checkbox])")) {
    if (event.key === "Escape" || (event.key === "Enter" && event.target.closest("tr"))) moveTo(current);
  } else if (event.key in KEYS && !(event.repeat && "adu".includes(event.key))) {
    event.preventDefault();
    KEYS[event.key]();
  }
}

if (table) {
  for (const [row, state] of shown) saved.set(row, state);
  moveTo(rows[0], false);
  for (const part of [table, bulk]) {
    part.addEventListener("change", onChange);
    for (const name of ["focusin", "pointerdown"]) part.addEventListener(name, ({ target }) => fill(target));
  }
  table.addEventListener("focusin", ({ target }) => moveTo(target.closest("tbody tr"), false));
  table.addEventListener("click", ({ target, shiftKey }) => {
    const row = target.closest("tbody tr");
    if (target.matches(".verdicts button")) {
      // A second press takes the decision back.
      const opposite = target.value ? "" : "dismissed";
      change([row], { verdict: target.value === row.dataset.verdict ? opposite : target.value });
    } else if (row && shiftKey && target.type === "checkbox") {
      const ends = [row, selected().find((other) => other !== row) ?? row].map((end) => rows.indexOf(end));
      select([...new Set([...selected(), ...rows.slice(Math.min(...ends), Math.max(...ends) + 1)])]);
    }
  });
  fill(document.activeElement); // It may have been reached before this script arrived.
  bulk.addEventListener("click", ({ target }) => target.matches("button") && decide(target.value));
  one("#toast button").addEventListener("click", undo);
  addEventListener("keydown", onKey);
  addEventListener("pointerdown", () => (isStepping = false));

  // Leaving, or downloading, waits for what is unsent.
  addEventListener("click", (event) => {
    const target = event.target.closest("a, #upload button");
    if (!target) return;
    if (target.rel === "next") {
      // Decided rows have left the list, so the next ones have moved up.
      const tab = one("[aria-current] .badge").dataset.count;
      const staying = rows.filter((row) => tabOf(row, row.dataset.verdict) === tab).length;
      target.search = target.search.replace(/\d+$/, Number(target.dataset.offset) + staying);
    }
    if (!unsent) return;
    event.preventDefault();
    sending.then(() => target.click());
  });
  addEventListener("beforeunload", (event) => unsent && event.preventDefault());
  addEventListener("pageshow", (event) => event.persisted && location.reload());
}
