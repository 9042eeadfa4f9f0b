// Draws the report. Whatever comes from the input goes into the page as text nodes, never as markup.
"use strict";

/** @typedef {{line: ?number, source: ?{file: string, line: number, column: ?number}}} Place */
/** @typedef {{caller: string, demangled: ?string, location: Place}} Site */
/** @typedef {{message: string, remedy: ?string}} Reason */
/** @typedef {{saved_per_call: number, time_per_call: number, benefit: number, cost: number}} Estimate */
/** @typedef {{clone: ?string, refusal: ?Reason, sites: Site[], estimate: ?Estimate}} Decision */
/** @typedef {{position: number, name: ?string}} Parameter */
/** @typedef {{origin: Site, code: string}} Loss */
/** @typedef {{parameter: ?Parameter, site: Site, reason: Reason, origin: Site, code: string, loss: ?Loss}} Unknown */
/** @typedef {{site: Site, argument: ?{callee: string, position: number}, values: string[], evidence: Reason}} Guard */
/** @typedef {{site: Site, kind: Reason, values: string[], copies: number, limit: ?Reason}} Trained */
/**
 * @typedef {{name: string, demangled: ?string, location: Place, decisions: Decision[], guards: Guard[],
 *   unknown_arguments: Unknown[], unknown_targets: Unknown[], trained?: Trained[], unfolded_loops?: Site[],
 *   dispatching_loops?: Unknown[]}} Callee
 */
/** @typedef {{start: number, end: number}} Span */
/** @typedef {{original: Span, clone: Span, changed: boolean}} Hunk */
/** @typedef {Decision & {callee: Callee, name: string, constants: string, folds: ?string}} Row */
/** @typedef {{title: string, numeric?: boolean, of: (row: Row) => string | number | undefined, brief?: (row: Row) => string}} Column */

const ROWS_AT_ONCE = 200;
const MOST_CALLERS = 40;
const MOST_TARGETS = 16;
const CONTEXT_LINES = 3;
/** Characters that fit a cell. */
const BRIEF = 36;

/** @param {string} id */
const part = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/**
 * @type {{title: string, summary_line: string, words: [string, ?string][][],
 *   listings: ?Record<string, string[]>, hunks: Record<string, Hunk[]>,
 *   report: {summary: Record<string, ?number>, hint: ?{message: string}, functions: Callee[],
 *     internalized: string[], deleted: string[]}}}
 */
const data = JSON.parse(part("data").textContent ?? "");

/** @type {Row[]} */
const rows = data.report.functions.flatMap((callee, at) =>
  callee.decisions.map((decision, index) => {
    const [constants, folds] = data.words[at][index];
    return { ...decision, callee, name: callee.demangled ?? callee.name, constants, folds };
  }),
);

/** @type {Map<Callee, Row[]>} */
const siblings = new Map();
for (const row of rows) {
  if (!siblings.has(row.callee)) siblings.set(row.callee, []);
  siblings.get(row.callee)?.push(row);
}

/** @param {Row} row Long constants without what the function's other rows have too. */
function telling(row) {
  const others = (siblings.get(row.callee) ?? []).filter((other) => other !== row).slice(0, ROWS_AT_ONCE);
  if (row.constants.length <= BRIEF || !others.length) return row.constants;
  const lists = others.map((other) => new Set(other.constants.split(", ")));
  const own = row.constants.split(", ");
  const differing = own.filter((binding) => !lists.every((list) => list.has(binding)));
  const shortened = differing.map((binding) => {
    if (binding.length <= BRIEF) return binding;
    const rivals = lists.flatMap((list) => [...list]).filter((other) => other !== binding);
    let shared = 0;
    for (const other of rivals) while (shared < binding.length && other.startsWith(binding.slice(0, shared + 1))) shared++;
    return shared > BRIEF / 2 ? `${binding.slice(0, BRIEF / 4)}…${binding.slice(shared - 4)}` : binding;
  });
  return shortened.length ? [...shortened, ...(differing.length < own.length ? ["…"] : [])].join(", ") : row.constants;
}

/** @param {Row} row How much time its calls take. */
function heat({ estimate, sites }) {
  const calls = estimate?.saved_per_call ? estimate.benefit / estimate.saved_per_call : 0;
  return (estimate?.time_per_call ?? 0) * Math.max(calls, sites.length);
}

/** @type {Column[]} */
const columns = [
  { title: "Function", of: (row) => row.name },
  { title: "Constants", of: (row) => row.constants, brief: telling },
  { title: "Outcome", of: (row) => row.refusal?.message ?? (row.clone ? "cloned" : "unfolded in place") },
  { title: "Calls", numeric: true, of: (row) => row.sites.length },
  { title: "Benefit", numeric: true, of: (row) => row.estimate?.benefit },
  { title: "Cost", numeric: true, of: (row) => row.estimate?.cost },
];

/** @type {{column: ?Column, descending: boolean, limit: number, chosen: ?Row}} */
const state = { column: null, descending: false, limit: ROWS_AT_ONCE, chosen: null };

/**
 * @param {string} tag With the prefix `svg:` for a part of a picture.
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
function make(tag, attributes = {}, ...children) {
  const element = tag.startsWith("svg:")
    ? document.createElementNS("http://www.w3.org/2000/svg", tag.slice(4))
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/** @param {Element} parent @param {Node[]} children There may be too many to pass as arguments. */
function fill(parent, children) {
  parent.replaceChildren();
  for (const child of children) parent.append(child);
  return parent;
}

/** @param {Place} place */
function placeText({ line, source }) {
  if (source) return `${source.file}:${source.line}${source.column ? `:${source.column}` : ""}`;
  return line ? `line ${line}` : "";
}

/** @param {Site} site */
const siteText = (site) => [site.demangled ?? site.caller, placeText(site.location)].filter(Boolean).join(" at ");

/** @param {string} title @param {number} count @param {() => Node[]} items Made when it is opened. */
function foldedList(title, count, items) {
  const list = make("ul");
  const details = make("details", {}, make("summary", {}, `${title} (${count.toLocaleString("en")})`), list);
  details.addEventListener("toggle", () => fill(list, items()), { once: true });
  return count ? [details] : [];
}

function drawSummary() {
  document.title = part("title").textContent = `fnspec report: ${data.title}`;
  const { summary, hint, functions, internalized, deleted } = data.report;
  const figures = Object.entries(summary).flatMap(([name, value]) =>
    value === null ? [] : [make("div", {}, make("b", {}, value.toLocaleString("en")), name.replace("_", " "))],
  );
  part("summary").append(make("p", {}, data.summary_line), make("div", { class: "figures" }, ...figures));
  if (hint) part("summary").append(make("p", { class: "hint" }, `Nothing was specialized: ${hint.message}`));

  /** @param {string[]} names */
  const symbols = (names) => () => names.map((name) => make("li", {}, make("code", {}, name)));
  const unknowing = functions.filter((callee) => callee.unknown_arguments.length + callee.unknown_targets.length);
  const guards = functions.flatMap((callee) => callee.guards);
  const trained = functions.flatMap((callee) => callee.trained ?? []);
  const unfolded = functions.flatMap((callee) => callee.unfolded_loops ?? []);
  const dispatching = functions.flatMap((callee) => callee.dispatching_loops ?? []);
  const lists = [
    ...foldedList("Taken from the profile", trained.length, () => trained.map(trainedItem)),
    ...foldedList("Unfolded loops", unfolded.length, () => unfolded.map((site) => make("li", {}, siteText(site)))),
    ...foldedList("Loops that still dispatch", dispatching.length, () =>
      dispatching.map((loop) => unknownItem("The program of the loop", loop)),
    ),
    ...foldedList("Guarded and split calls", guards.length, () => guards.map(guardItem)),
    ...foldedList("Functions with operands that are not constant", unknowing.length, () =>
      unknowing.map((callee) => make("li", {}, ...unknowns(callee.demangled ?? callee.name, callee))),
    ),
    ...foldedList("Made internal", internalized.length, symbols(internalized)),
    ...foldedList("Deleted", deleted.length, symbols(deleted)),
  ];
  if (lists.length) part("rest").append(make("h2", {}, "The rest of the module"), ...lists);
}

/** @param {Guard} guard */
function guardItem({ site, argument, values, evidence }) {
  const operand = argument ? `Argument ${argument.position} of the call to ${argument.callee}` : "The target of the call";
  return make("li", {}, `${operand} in ${siteText(site)} is tested for `, make("code", {}, values.join(", ")), `: ${evidence.message}.`);
}

/** @param {Trained} trained */
function trainedItem({ site, kind, values, limit }) {
  const cut = limit ? ` No more: ${limit.message}. To change it, ${limit.remedy}.` : "";
  return make("li", {}, `In ${siteText(site)}, ${kind.message} is taken to be `, make("code", {}, values.join(", ") || "nothing"), `.${cut}`);
}

/** @param {string} operand @param {Unknown} unknown */
function unknownItem(operand, { site, reason, origin, code, loss }) {
  const remedy = reason.remedy ? ` To change it, ${reason.remedy}.` : "";
  const from = make("div", { class: "faint" }, `From ${siteText(origin)}: `, make("code", {}, code));
  const lost = loss ? [make("div", { class: "faint" }, `Lost in ${siteText(loss.origin)}: `, make("code", {}, loss.code))] : [];
  return make("li", {}, `${operand} in ${siteText(site)}: ${reason.message}.${remedy}`, from, ...lost);
}

/** @param {string} title @param {Callee} callee */
function unknowns(title, callee) {
  const all = [...callee.unknown_arguments, ...callee.unknown_targets];
  return foldedList(title, all.length, () =>
    all.map((unknown) => {
      const { parameter } = unknown;
      const operand = parameter ? (parameter.name ?? `Parameter ${parameter.position}`) : "The target";
      return unknownItem(`${operand} of the call`, unknown);
    }),
  );
}

function drawHeadings() {
  const headings = columns.map((column) => {
    const button = make("button", { type: "button" }, column.title);
    const heading = make("th", { scope: "col", class: column.numeric ? "number" : "" }, button);
    heading.addEventListener("click", () => {
      state.descending = state.column === column ? !state.descending : Boolean(column.numeric);
      state.column = column;
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", state.descending ? "descending" : "ascending");
      drawRows();
    });
    return heading;
  });
  part("decisions").querySelector("thead")?.append(make("tr", {}, ...headings));
}

/** @param {Row} a @param {Row} b Until a column is chosen, clones come first by benefit, and then the rest by their time. */
function compare(a, b) {
  /** @param {Column} column */
  const by = ({ numeric, of }) =>
    numeric ? Number(of(a) ?? -1) - Number(of(b) ?? -1) : String(of(a)).localeCompare(String(of(b)), "en", { numeric: true });
  if (!state.column) return Number(!a.clone) - Number(!b.clone) || (a.clone ? -by(columns[4]) : heat(b) - heat(a));
  return state.descending ? -by(state.column) : by(state.column);
}

function drawRows() {
  const wanted = part("filter").value.toLowerCase();
  const outcome = part("outcome").value;
  const matching = rows.filter((row) => {
    const words = [row.name, row.callee.name, row.constants, row.clone, row.refusal?.message].join("\n");
    return outcome !== (row.clone ? "declined" : "cloned") && words.toLowerCase().includes(wanted);
  });
  const shown = matching.sort(compare).slice(0, state.limit);
  const lines = shown.map((row) => {
    const cells = columns.map(({ numeric, of, brief }) => {
      const value = of(row) ?? "";
      const isLarge = typeof value === "number" && value >= 1e6;
      const text = isLarge ? value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 4 }) : value.toLocaleString("en");
      return make("td", { class: numeric ? "number" : "", title: value.toLocaleString("en") }, brief?.(row) ?? text);
    });
    const line = make("tr", { tabindex: 0, "aria-current": String(row === state.chosen) }, ...cells);
    const pick = () => {
      for (const other of lines) other.setAttribute("aria-current", String(other === line));
      choose(row);
    };
    line.addEventListener("click", pick);
    line.addEventListener("keydown", (event) => /** @type {KeyboardEvent} */ (event).key === "Enter" && pick());
    return line;
  });
  fill(/** @type {Element} */ (part("decisions").querySelector("tbody")), lines);
  part("shown").textContent = `${shown.length} of ${matching.length} shown`;
  part("more").hidden = shown.length === matching.length;
}

/** @param {Row} row */
function choose(row) {
  state.chosen = row;
  const { estimate } = row;
  const facts = {
    Symbol: row.callee.demangled && row.callee.name,
    Defined: placeText(row.callee.location),
    Constants: row.constants,
    Clone: row.clone,
    Reason: row.refusal?.message,
    Remedy: row.refusal?.remedy,
    Saves: estimate && `${estimate.saved_per_call} of ${estimate.time_per_call} in each call`,
    Folds: row.folds,
  };
  const terms = Object.entries(facts).flatMap(([term, text]) => (text ? [make("dt", {}, term), make("dd", {}, text)] : []));
  part("detail").replaceChildren(
    make("h2", {}, row.name),
    make("dl", {}, ...terms),
    make("h3", {}, "Call sites, and the clones that they share"),
    make("div", { class: "scroll" }, picture(row)),
    ...foldedList("Calls with these constants", row.sites.length, () => row.sites.map((site) => make("li", {}, siteText(site)))),
    ...unknowns("Operands that are not constant", row.callee),
    ...comparison(row),
  );
}

/** @param {Row} chosen Its function's calls on the left, and their signatures on the right. */
function picture(chosen) {
  const others = (siblings.get(chosen.callee) ?? []).filter((row) => row !== chosen);
  const targets = [chosen, ...others.sort((a, b) => Number(!a.clone) - Number(!b.clone))].slice(0, MOST_TARGETS);
  const share = Math.floor(MOST_CALLERS / targets.length);
  const [STEP, LEFT, RIGHT, WIDTH] = [26, 400, 560, 1060];
  /** @param {number} x @param {number} y @param {number} width @param {string} text @param {string} kind */
  const box = (x, y, width, text, kind) => {
    const room = Math.floor((width - 16) / 7.6);
    return make(
      "svg:g",
      { class: kind },
      make("svg:title", {}, text),
      make("svg:rect", { x, y: y - 11, width, height: 22, rx: 4 }),
      make("svg:text", { x: x + 8, y }, text.length > room ? `${text.slice(0, room - 1)}…` : text),
    );
  };
  let top = 18;
  const shapes = targets.flatMap((row) => {
    const callers = row.sites.slice(0, row.sites.length > share ? share - 1 : share).map(siteText);
    if (callers.length < row.sites.length) callers.push(`and ${row.sites.length - callers.length} more calls`);
    const kind = `${row.clone ? "cloned" : "declined"} ${row === chosen ? "chosen" : ""}`;
    const [first, height] = [top, Math.max(callers.length, 1) * STEP];
    const middle = first + (height - STEP) / 2;
    top += height + 8;
    const target = box(RIGHT, middle, WIDTH - RIGHT - 6, `${row.clone ? "clone" : "no clone"}: ${telling(row)}`, `target ${kind}`);
    target.addEventListener("click", () => {
      choose(row);
      drawRows();
    });
    const calls = callers.flatMap((text, index) => {
      const [y, bend] = [first + index * STEP, (LEFT + RIGHT) / 2];
      const d = `M${LEFT} ${y} C${bend} ${y} ${bend} ${middle} ${RIGHT} ${middle}`;
      return [make("svg:path", { d, class: kind }), box(6, y, LEFT - 6, text, "site")];
    });
    return [...calls, target];
  });
  const hidden = others.length + 1 - targets.length;
  if (hidden) shapes.push(make("svg:text", { x: RIGHT, y: (top += STEP) - STEP }, `and ${hidden} more signatures, in the table`));
  return make("svg:svg", { viewBox: `0 0 ${WIDTH} ${top - 16}`, role: "img", "aria-label": "Calls and their clones" }, ...shapes);
}

/** @param {Row} row The clone beside its original. Long runs of equal lines open on a click. */
function comparison({ clone, callee }) {
  if (!clone || !data.listings) return [];
  const [before, after] = [data.listings[callee.name], data.listings[clone]];
  const lines = data.hunks[clone].flatMap((hunk) => {
    const length = Math.max(hunk.original.end - hunk.original.start, hunk.clone.end - hunk.clone.start);
    /** @param {string[]} listing @param {Span} span @param {number} at @param {string} mark */
    const cell = (listing, span, at, mark) =>
      span.start + at < span.end ? make("td", { class: hunk.changed ? mark : "" }, listing[span.start + at]) : make("td");
    /** @param {number} start @param {number} end */
    const run = (start, end) =>
      Array.from({ length: end - start }, (_, at) =>
        make("tr", {}, cell(before, hunk.original, start + at, "removed"), cell(after, hunk.clone, start + at, "added")),
      );
    if (hunk.changed || length <= 3 * CONTEXT_LINES) return run(0, length);
    const end = length - CONTEXT_LINES;
    const gap = make("tr", { class: "gap" }, make("td", { colspan: 2 }, `show ${end - CONTEXT_LINES} equal lines`));
    gap.addEventListener("click", () => {
      for (const line of run(CONTEXT_LINES, end)) gap.before(line);
      gap.remove();
    });
    return [...run(0, CONTEXT_LINES), gap, ...run(end, length)];
  });
  const headings = make("tr", {}, make("th", {}, "Original: marked lines fold or change"), make("th", {}, "Clone"));
  const table = make("table", { id: "comparison", class: "code" }, make("thead", {}, headings), fill(make("tbody"), lines));
  return [make("h3", {}, "The clone beside its original"), make("div", { class: "scroll tall" }, table)];
}

for (const control of ["filter", "outcome"]) {
  part(control).addEventListener("input", () => {
    state.limit = ROWS_AT_ONCE;
    drawRows();
  });
}
part("more").addEventListener("click", () => {
  state.limit += ROWS_AT_ONCE;
  drawRows();
});
drawSummary();
drawHeadings();
if (rows.length) choose([...rows].sort(compare)[0]);
drawRows();
