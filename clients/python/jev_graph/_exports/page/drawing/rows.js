// Places nodes in one row for each depth, which suits a drawing that is too deep to be read from left to right.

const CELL_GAP = 12;
const SLOT_GAP = 10;
// On the left of each row, for its depth.
const ROW_TITLE = 62;
// Between two rows' nodes, at least and at most. The edges' names take the lower part.
const ROW_GAPS = [52, 84];
const ROW_ARC_ROOM = 26;
const ROW_PADDING = 7;
// From a node's middle up to the names of the edges that reach it.
const NAME_RISE = NODE_HEIGHT / 2 + 19;

// Above a node, each type of edge that comes down to it has a slot for its name.
function rowCell({ node, label }, arriving) {
  const names = [...new Set(arriving.map((edge) => edge.type))].map((type) => ({ type, ...fittedText(type, 11, MOST_NAME_WIDTH) }));
  const slots = new Map();
  let used = 0;
  for (const { type, width } of names) {
    slots.set(type, used + (width + SLOT_GAP) / 2);
    used += width + SLOT_GAP;
  }
  for (const [type, middle] of slots) slots.set(type, middle - used / 2);
  const width = Math.max(fittedText(label, 13, Infinity).width, 24) + 2 * NODE_PADDING;
  return { node, label, width, slots, room: Math.max(width, used) + CELL_GAP };
}

function layOutDown(bands, edges, room) {
  const depths = new Map(bands.flatMap(({ depth, members }) => members.map(({ node }) => [node.id, depth])));
  const arriving = new Map([...depths.keys()].map((id) => [id, []]));
  for (const edge of edges) {
    const fall = depths.get(edge.dst) - depths.get(edge.src);
    if (fall) arriving.get(fall > 0 ? edge.dst : edge.src).push(edge);
  }
  const rows = bands.map((band) => {
    const cells = band.members.map((member) => rowCell(member, arriving.get(member.node.id)));
    return { ...band, cells, width: cells.reduce((sum, cell) => sum + cell.room, 0) };
  });
  const widest = Math.max(...rows.map((row) => row.width));
  const solid = rows.reduce((sum, row) => sum + NODE_HEIGHT + (row.hasArcs ? ROW_ARC_ROOM : 0), 2 * ROW_PADDING);
  const gaps = rows.length - 1;
  const gap = Math.min(Math.max((room.height - 2 * FIT_MARGIN - solid) / (gaps || 1), ROW_GAPS[0]), ROW_GAPS[1]);
  const boxes = new Map();
  let y = 0;
  for (const row of rows) {
    let left = -row.width / 2;
    for (const cell of row.cells) {
      boxes.set(cell.node.id, { ...cell, band: row, x: left + (cell.room - cell.width) / 2, y });
      left += cell.room;
    }
    const height = NODE_HEIGHT + 2 * ROW_PADDING;
    row.frame = { x: -widest / 2 - ROW_TITLE, y: y - height / 2, width: widest + ROW_TITLE, height };
    row.title = { x: -(widest + ROW_TITLE) / 2, y };
    y += NODE_HEIGHT + gap + (row.hasArcs ? ROW_ARC_ROOM : 0);
  }
  const scale = scaleToFit(widest + ROW_TITLE, solid + gaps * gap, room);
  return { bands: rows, boxes, scale, nameWidth: MOST_NAME_WIDTH, wire: wireDown };
}

const middleOf = (box) => box.x + box.width / 2;

const slotOf = ({ edge, to }) => middleOf(to) + to.slots.get(edge.type);

// A curve, then an upright stretch that carries the name. It is number `place` of the `count` that leave `from`.
function downward(wire, place, count) {
  const { from, to } = wire;
  const offset = (place - (count - 1) / 2) * Math.min(LOOP_GAP, (from.width - NODE_PADDING) / count);
  const [x0, y0] = [middleOf(from) + offset, from.y + NODE_HEIGHT / 2];
  const [x1, spot] = [slotOf(wire), to.y - NAME_RISE];
  const y1 = spot - NAME_HEIGHT / 2;
  const tip = Math.min(Math.max(x1, to.x + NODE_PADDING), to.x + to.width - NODE_PADDING);
  // An edge that skips a row bows, so as not to pass for two edges through a node there.
  const bow = to.band.depth - from.band.depth > 1 ? 110 : 0;
  const curve = [[x0 + bow, (y0 + y1) / 2], [x1 + bow, (y0 + y1) / 2 - 6], [x1, y1]];
  return { spot: [x1, spot], d: `M${x0} ${y0}C${curve.join(" ")}V${spot + NAME_HEIGHT / 2}L${tip} ${to.y - NODE_HEIGHT / 2}` };
}

// An arc under the row that holds both ends. It is number `place` of those between the two.
function under({ from, to }, place) {
  const [start, end] = [middleOf(from) + from.width / 4, middleOf(to) - to.width / 4];
  const y = from.y + NODE_HEIGHT / 2;
  const reach = 22 + Math.min(Math.abs(end - start) / 20, 18) + place * LOOP_GAP;
  return { spot: [(start + end) / 2, y + 0.75 * reach], d: `M${start} ${y}C${start} ${y + reach} ${end} ${y + reach} ${end} ${y}` };
}

function wireDown(edges, { boxes }) {
  const wires = wiresOf(edges, boxes, (src, dst) => src.y - dst.y || src.x - dst.x);
  for (const group of grouped(wires, ({ from, to, within }) => [from.node.id, within && to.node.id])) {
    if (!group[0].within) group.sort((a, b) => slotOf(a) - slotOf(b));
    group.forEach((wire, place) => Object.assign(wire, wire.within ? under(wire, place) : downward(wire, place, group.length)));
  }
  return wires;
}
