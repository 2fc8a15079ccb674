// A table's chart: lines for a series in time, and bars for a figure of each thing.

const MOST_BARS = 20;
const MOST_LINES = 4;
const MOST_DOTS = 100;
const MOST_TIME_LABELS = 6;
// In the units of the chart's own view box. A letter of its labels is about `letter` wide.
const PLOT = { width: 420, height: 190, top: 10, bottom: 24, right: 10, letter: 7 };
const PERIOD = /^(\d{4})(?:-Q([1-4])|-(\d\d)(?:-(\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d))?.*)?)?)?$/;
// A bare number outside these is more likely a key or an amount than a year.
const YEARS = [1800, 2100];
// Months differ in length. A step longer than this many of the shortest has skipped a period.
const SKIPPED = 1.5;

const figureText = (number) => number.toLocaleString("en", { maximumSignificantDigits: 6 });
const isMeasure = (column) => Object.hasOwn(MEASURES, column.split("(")[0]);
const isKey = (column) => /(^|[._ ])id$/i.test(column);

// When a period starts, in milliseconds, or NaN for a cell that holds none.
function cellTime(cell) {
  const [, year, quarter, month, day = 1, ...clock] = (!cell.node && PERIOD.exec(cellText(cell))) || [];
  if (!quarter && !month && !(year >= YEARS[0] && year <= YEARS[1])) return NaN;
  return Date.UTC(year, quarter ? 3 * (quarter - 1) : (month ?? 1) - 1, day, ...clock.map((part) => part ?? 0));
}

// Each line's points in order of time, or null if the table is no series. A ranking of periods is none.
function seriesOf({ columns, rows }, numeric) {
  const numbers = [...columns.keys()];
  const isTime = (n) => rows.every(({ cells }) => !cellText(cells[n]) || !Number.isNaN(cellTime(cells[n])));
  const timed = numbers.find((n) => !(numeric[n] && (isMeasure(columns[n]) || isKey(columns[n]))) && isTime(n));
  const measured = numbers.find((n) => n !== timed && numeric[n] && !isKey(columns[n]));
  const named = numbers.filter((n) => n !== timed && !numeric[n]);
  if (timed === undefined || measured === undefined || named.length > 1) return null;
  const points = rows
    .filter(({ cells }) => cellText(cells[timed]) && cellText(cells[measured]))
    .map(({ cells }) => ({
      line: named.map((n) => cellText(cells[n])).join(""),
      period: cellText(cells[timed]),
      time: cellTime(cells[timed]),
      value: cellNumber(cells[measured]),
    }));
  const lines = [...grouped(points, (point) => point.line)];
  const runs = (line, way) => line.every((point, n) => n === 0 || way * (point.time - line[n - 1].time) > 0);
  if (lines.length > MOST_LINES || lines.length === points.length || !lines.every((line) => runs(line, 1) || runs(line, -1))) return null;
  return { title: heading(columns[measured]), lines: lines.map((line) => line.toSorted((a, b) => a.time - b.time)) };
}

// Round numbers that take in 0 and all the values.
function valueTicks(values) {
  const low = values.reduce((a, b) => Math.min(a, b), 0);
  const high = values.reduce((a, b) => Math.max(a, b), 0) || Number(!low);
  const rough = Math.max((high - low) / 4, Number(values.every(Number.isInteger)));
  const step = [1, 2, 5, 10].map((each) => each * 10 ** Math.floor(Math.log10(rough))).find((each) => each >= rough);
  const first = Math.floor(low / step);
  return Array.from({ length: Math.ceil(high / step) - first + 1 }, (_, n) => (first + n) * step);
}

// The periods that have room for a label, each with its place.
function timeLabels(points, x) {
  const labels = [];
  for (const { period, time } of points) {
    const half = (period.length * PLOT.letter) / 2;
    const at = Math.min(Math.max(x(time), half), PLOT.width - half);
    const room = Math.max(2 * half + 2 * PLOT.letter, PLOT.width / (MOST_TIME_LABELS + 1));
    if (!labels.length || at - labels.at(-1).at >= room) labels.push({ period, time, at });
  }
  return labels;
}

function lineChart({ title, lines }) {
  const points = lines.flat().sort((a, b) => a.time - b.time);
  const ticks = valueTicks(points.map((point) => point.value));
  const tickText = (tick) => tick.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 4 });
  const left = PLOT.letter * (Math.max(...ticks.map((tick) => tickText(tick).length)) + 2);
  const [floor, right] = [PLOT.height - PLOT.bottom, PLOT.width - PLOT.right];
  const x = (time) => left + ((right - left) * (time - points[0].time)) / (points.at(-1).time - points[0].time);
  const y = (value) => floor - ((floor - PLOT.top) * (value - ticks[0])) / (ticks.at(-1) - ticks[0]);
  const shortest = points.slice(1).reduce((least, point, n) => Math.min(least, point.time - points[n].time || least), Infinity);
  const steps = (line, skipping) =>
    line.slice(1).flatMap((to, n) => {
      const skips = to.time - line[n].time > SKIPPED * shortest;
      return skips === skipping ? [`M${x(line[n].time)} ${y(line[n].value)}L${x(to.time)} ${y(to.value)}`] : [];
    });
  const dot = ({ period, time, value }) => svg("circle", { cx: x(time), cy: y(value), r: 3 }, svg("title", {}, `${period}: ${figureText(value)}`));
  const drawn = (line, number) =>
    svg(
      "g",
      { class: `line colour-${number}` },
      svg("path", { d: steps(line, false).join("") }),
      svg("path", { class: "skipping", d: steps(line, true).join("") }),
      line.length <= MOST_DOTS && line.map(dot),
    );
  const plot = svg(
    "svg",
    { viewBox: `0 0 ${PLOT.width} ${PLOT.height}`, role: "img", "aria-label": visible(`A line chart of ${title}`) },
    ticks.map((tick) => svg("path", { class: tick ? "grid" : "axis", d: `M${left} ${y(tick)}H${right}` })),
    ticks.map((tick) => svg("text", { class: "value-label", x: left - PLOT.letter, y: y(tick) }, tickText(tick))),
    timeLabels(points, x).flatMap(({ period, time, at }) => [
      svg("path", { class: "axis", d: `M${x(time)} ${floor}v5` }),
      svg("text", { x: at, y: floor + 15 }, period),
    ]),
    lines.map(drawn),
  );
  const keys = lines.map(([{ line }], number) => line && html("b", { class: `colour-${number}` }, `● ${clipped(line, 40)}`));
  const skips = lines.some((line) => steps(line, true).length);
  return html("div", { id: "series" }, html("p", { class: "row faint" }, title, keys), plot, skips && faint("A dashed line passes over periods that have no figure."));
}

// The column that has a figure for each thing in the other, or -1.
function barColumn({ columns, rows }, numeric) {
  if (columns.length !== 2 || rows.length < 2) return -1;
  const counts = columns.findIndex(isMeasure);
  return counts >= 0 && numeric[counts] ? counts : numeric[0] === numeric[1] ? -1 : numeric.indexOf(true);
}

function barChart({ columns, rows }, measured) {
  const shown = rows.slice(0, MOST_BARS);
  const values = shown.map((row) => cellNumber(row.cells[measured]) || 0);
  const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
  const share = (amount) => `${(100 * amount) / (high - low || 1)}%`;
  const bars = shown.flatMap(({ cells }, number) => {
    const bar = html("span", { class: "bar" });
    Object.assign(bar.style, { width: share(Math.abs(values[number])), marginLeft: share(Math.min(values[number], 0) - low) });
    const figure = cellText(cells[measured]) && figureText(values[number]);
    return [html("span", {}, clipped(cellText(cells[1 - measured]), 40)), html("span", {}, bar), html("span", { class: "score" }, figure)];
  });
  return html(
    "div",
    { id: "chart", role: "img", "aria-label": `A bar chart of ${heading(columns[measured])}` },
    bars,
    rows.length > shown.length && faint(`The chart has the first ${shown.length} of ${counted(rows.length, "row")}.`),
  );
}

// Gives the function that draws the chart, if there is one, for the rows in some order. Only bars follow that order.
function chartOf(table, numeric) {
  const series = seriesOf(table, numeric);
  const measured = barColumn(table, numeric);
  return (rows) => (series ? lineChart(series) : measured >= 0 && barChart({ ...table, rows }, measured));
}
