// A table that sorts, and the same as CSV.

const MEASURES = { count: "number of", sum: "total", mean: "average", least: "least", greatest: "greatest", median: "median" };
const PERIODS = ["year", "quarter", "month", "week", "day", "weekday"];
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
  const property = () => heading(inner).split(" ").slice(1).join(" ") || inner;
  if (Object.hasOwn(MEASURES, measure)) return `${MEASURES[measure]} ${property()}`;
  if (PERIODS.includes(measure)) return `${measure} (${property()})`;
  return column.replace(/[._]/g, " ");
}

function sortedRows(rows, column, descending, numeric) {
  const missing = (row) => cellText(row.cells[column]) === "";
  const order = (a, b) => (numeric ? cellNumber(a) - cellNumber(b) : COLLATOR.compare(cellText(a), cellText(b)));
  return rows.toSorted((a, b) => missing(a) - missing(b) || (descending ? -1 : 1) * order(a.cells[column], b.cells[column]));
}

// `onOrder` gets the rows in each order that they are shown in.
function tableParts(table, onOrder) {
  const { columns, rows, complete } = table;
  const numeric = columns.map((_, n) => rows.every(({ cells }) => !cellText(cells[n]) || !Number.isNaN(cellNumber(cells[n]))));
  const drawChart = chartOf(table, numeric);
  const [chart, body, more] = [html("div"), html("tbody"), html("div")];
  const aligned = (number) => (numeric[number] ? { class: "number" } : {});
  const row = ({ cells }) => html("tr", {}, cells.map((cell, number) => html("td", aligned(number), clipped(cellText(cell)))));
  function draw(ordered) {
    refill(body);
    refill(more, moreButton(body, ordered, row), !complete && faint("There are more rows than these, and sorting orders only these."));
    refill(chart, drawChart(ordered));
    onOrder(ordered);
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
