// Routes edges between placed nodes, and finds room for their names.

const NAME_HEIGHT = 13;
const LOOP_GAP = 16;

// The points from a node's side (-1 is left, 1 is right) to that side of its band. In a band of several
// columns they run between the rows.
function wayOut({ band, x, y }, side) {
  const start = side < 0 ? x : x + band.nodeWidth;
  if (band.columns === 1) return [[start, y]];
  const lane = y + side * (NODE_HEIGHT / 2 + 3);
  return [[start, y], [start + side * 10, y], [start + side * 15, lane], [side < 0 ? band.left - 16 : band.right + 16, lane]];
}

// A curve, then a level stretch that carries the name. It is number `place` of the `count` that reach `to`.
function across({ from, to }, place, count, nameWidth) {
  const [out, back] = [wayOut(from, 1), wayOut(to, -1).reverse()];
  if (to.band.columns === 1) {
    const offset = (place - (count - 1) / 2) * Math.min(NAME_HEIGHT + 2, (to.band.pitch - 6) / count);
    back.splice(0, 1, [to.x - 16, to.y + offset], [to.x, to.y + Math.max(-8, Math.min(offset / 2, 8))]);
  }
  const [[x0, y0], [end, y1]] = [out.at(-1), back[0]];
  const x1 = end - nameWidth - 8;
  // An edge that skips a band bows, so as not to pass for two edges through a node there.
  const bow = to.band.depth - from.band.depth > 1 ? 44 : 0;
  const curve = [[(x0 + x1) / 2, y0 + bow], [(x0 + x1) / 2, y1 + bow], [x1, y1]];
  return { spot: [(x1 + end) / 2, y1], d: `M${out.join("L")}C${curve.join(" ")}L${back.join("L")}` };
}

// An arc on the right of the band that holds both ends. It is number `place` of those between the two.
function around({ from, to }, place) {
  const [out, back] = [wayOut(from, 1), wayOut(to, 1).reverse()];
  const [[x, y0], [, y1]] = [out.at(-1), back[0]];
  const reach = 44 + Math.min(Math.abs(y1 - y0) / 6, 44) + place * LOOP_GAP;
  const spread = y0 === y1 ? 34 : 0;
  const curve = [[x + reach, y0 - spread], [x + reach, y1 + spread], [x, y1]];
  return { spot: [x + 0.75 * reach + 8, (y0 + y1) / 2 + place * NAME_HEIGHT], d: `M${out.join("L")}C${curve.join(" ")}L${back.join("L")}` };
}

// A wire runs from the box that `order` puts first. It is `forward` if its edge does too.
function wiresOf(edges, boxes, order) {
  return edges.map((edge) => {
    const [src, dst] = [boxes.get(edge.src), boxes.get(edge.dst)];
    const forward = order(src, dst) <= 0;
    return { edge, forward, from: forward ? src : dst, to: forward ? dst : src, within: src.band === dst.band };
  });
}

function wireAcross(edges, { boxes, nameWidth }) {
  const wires = wiresOf(edges, boxes, (src, dst) => src.x - dst.x || src.y - dst.y);
  for (const group of grouped(wires, ({ from, to, within }) => [within && from.node.id, to.node.id])) {
    group.sort((a, b) => a.from.y - b.from.y).forEach((wire, place) => {
      Object.assign(wire, wire.within ? around(wire, place) : across(wire, place, group.length, nameWidth));
    });
  }
  return wires;
}

// Arcs choose last. A name with no room is left to the tooltip and to the node's details.
function placeNames(wires, { nameWidth }) {
  const placed = [];
  for (const group of grouped([...wires].sort((a, b) => a.within - b.within), (wire) => wire.spot)) {
    const [x, y] = group[0].spot;
    const edges = group.map((wire) => wire.edge);
    const { text, width } = fittedText([...new Set(edges.map((edge) => edge.type))].join(", "), 11, nameWidth);
    const apart = (name) => Math.abs(name.y - y) >= NAME_HEIGHT || Math.abs(name.x - x) > (name.width + width) / 2;
    if (placed.every(apart)) placed.push({ text, width, x, y, edges });
  }
  return placed;
}
