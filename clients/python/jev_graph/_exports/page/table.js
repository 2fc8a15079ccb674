// A table that sorts, its chart, and the same as CSV.

const MOST_BARS = 20;
const MEASURES = { count: "number of", sum: "total", mean: "average", least: "least", greatest: "greatest" };
const COLLATOR = new Intl.Collator(undefined, { numeric: true });

function cellText({ node, value }) {
  if (node) return node.name || node.node_id;
  if (!value) return "";
  if ("bool_value" in value) return value.bool_value ? "yes" : "no";
  if (typeof value.double_value === "number") return String(Number(value.double_value.toPrecision(15)));
  return value.string_value ?? valueText(value).replace(/^null$/, "");
}

// NaN for what is no number, though a number may be stored as text.
function cellNumber(cell) {
  const text = cell.node ? "" : cellText(cell);
  return /^-?\d+(\.\d+)?(e[+-]?\d+)?$/.test(text) ? Number(text) : NaN;
}

// "mean(product.unit_price)" is "average unit price".
function heading(column) {
  const [, measure, inner] = /^(\w+)\((?:distinct )?(.*)\)$/.exec(column) ?? [];
  if (measure === "count") return inner && inner !== "*" ? `${heading(inner)} count` : "count";
  if (Object.hasOwn(MEASURES, measure)) return `${MEASURES[measure]} ${heading(inner).split(" ").slice(1).join(" ") || inner}`;
  return column.replace(/[._]/g, " ");
}

function sortedRows(rows, column, descending, numeric) {
  const missing = (row) => cellText(row.cells[column]) === "";
  const order = (a, b) => (numeric ? cellNumber(a) - cellNumber(b) : COLLATOR.compare(cellText(a), cellText(b)));
  return rows.toSorted((a, b) => missing(a) - missing(b) || (descending ? -1 : 1) * order(a.cells[column], b.cells[column]));
}

function chartParts(rows, measured) {
  const shown = rows.slice(0, MOST_BARS);
  const values = shown.map((row) => cellNumber(row.cells[measured]) || 0);
  const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
  const share = (amount) => `${(100 * amount) / (high - low || 1)}%`;
  const bars = shown.flatMap(({ cells }, number) => {
    const bar = html("span", { class: "bar" });
    Object.assign(bar.style, { width: share(Math.abs(values[number])), marginLeft: share(Math.min(values[number], 0) - low) });
    const figure = cellText(cells[measured]) && values[number].toLocaleString("en", { maximumSignificantDigits: 6 });
    return [html("span", {}, clipped(cellText(cells[1 - measured]), 40)), html("span", {}, bar), html("span", { class: "score" }, figure)];
  });
  return [...bars, rows.length > shown.length && faint(`The chart has the first ${shown.length} of ${counted(rows.length, "row")}.`)];
}

function tableParts({ columns, rows, complete }) {
  const numeric = columns.map((_, n) => rows.every(({ cells }) => !cellText(cells[n]) || !Number.isNaN(cellNumber(cells[n]))));
  const counts = columns.findIndex((column) => Object.hasOwn(MEASURES, column.split("(")[0]));
  const measured = counts >= 0 && numeric[counts] ? counts : numeric[0] === numeric[1] ? -1 : numeric.indexOf(true);
  const charted = columns.length === 2 && rows.length > 1 && measured >= 0;
  const chart = charted && html("div", { id: "chart", role: "img", "aria-label": `A bar chart of ${heading(columns[measured])}` });
  const [body, more] = [html("tbody"), html("div")];
  const aligned = (number) => (numeric[number] ? { class: "number" } : {});
  const row = ({ cells }) => html("tr", {}, cells.map((cell, number) => html("td", aligned(number), clipped(cellText(cell)))));
  function draw(ordered) {
    refill(body);
    refill(more, moreButton(body, ordered, row), !complete && faint("There are more rows than these, and sorting orders only these."));
    if (chart) refill(chart, chartParts(ordered, measured));
  }
  function sort(number) {
    const descending = heads[number].getAttribute("aria-sort") === "ascending";
    for (const head of heads) head.removeAttribute("aria-sort");
    heads[number].setAttribute("aria-sort", descending ? "descending" : "ascending");
    draw(sortedRows(rows, number, descending, numeric[number]));
  }
  const heads = columns.map((column, n) => html("th", aligned(n), html("button", { click: () => sort(n) }, heading(column) || "value")));
  draw(rows);
  return [chart, html("div", { id: "table" }, html("table", {}, html("thead", {}, html("tr", {}, heads)), body), more)];
}

// A spreadsheet would run text that starts like a formula, so that gets an apostrophe. It needs the mark to see UTF-8.
function csvText({ columns, rows }) {
  const quoted = (text) => `"${text.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`;
  const field = (cell) => (Number.isNaN(cellNumber(cell)) ? quoted(cellText(cell)) : cellText(cell));
  const lines = [columns.map((column) => quoted(heading(column))), ...rows.map(({ cells }) => cells.map(field))];
  return `\ufeff${lines.map((fields) => `${fields.join(",")}\r\n`).join("")}`;
}

function download(name, content) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
