// All the relations that a node has in the graph. Each opens to its nodes, and each of those to its own.

const MOST_NEIGHBOURS = 200;

function loaded(building) {
  const holder = html("div", {}, faint("Loading…"));
  building.then((parts) => refill(holder, parts), (error) => refill(holder, faint(advice(error))));
  return holder;
}

function opening(words, content) {
  let body = null;
  const button = html("button", { "aria-expanded": false, click: toggle }, words);
  function toggle() {
    const open = button.getAttribute("aria-expanded") === "false";
    button.setAttribute("aria-expanded", open);
    if (!body) button.after((body = content()));
    body.hidden = !open;
  }
  return html("li", {}, button);
}

async function neighbours(id, { type, outgoing }) {
  const match = { nodes: [{ name: "a", ids: [id] }, { name: "b" }], steps: [{ start: "a", end: "b", types: [type], backward: !outgoing }] };
  const query = { match, columns: [{ value: { variable: "b" } }], distinct: true, limit: MOST_NEIGHBOURS + 1 };
  const { table } = await read("table", { query, max_rows: MOST_NEIGHBOURS });
  const row = ({ cells: [cell] }) => opening(clipped(cellText(cell)), () => relationsOf(cell.node.node_id));
  return [pagedList("links", table.rows, row), !table.complete && faint(`These are ${table.rows.length} of them.`)];
}

function relationsOf(id) {
  const row = (group) =>
    opening([stepElement(group.type, group.outgoing), ` ${group.count.toLocaleString("en")}`], () => loaded(neighbours(id, group)));
  return loaded(read("relations", { ids: [id] }).then((groups) => (groups.length ? pagedList("links", groups, row) : faint("None."))));
}
