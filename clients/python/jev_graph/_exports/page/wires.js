// Routes edges between placed nodes, and finds room for their names.

const PARALLEL_GAP = 18;
const LABEL_HEIGHT = 13;
// A fan of more edges of one type than this is named once.
const MOST_NAMED_IN_A_FAN = 3;

const relationText = (type) => fittedText(type, 11, 130);

// The points from a node's side (-1 is left, 1 is right) to that side of its band. They run between the rows.
function wayOut({ band, column, x, y }, side) {
  const start = side < 0 ? x : x + band.nodeWidth;
  if (column === (side < 0 ? 0 : band.columns - 1)) return [[start, y]];
  const lane = y + side * (NODE_HEIGHT / 2 + 3);
  return [[start, y], [start + side * 10, y], [start + side * 15, lane], [side < 0 ? band.left : band.right, lane]];
}

// `from` is in the same band as `to`, or an earlier one. `turn` counts the edges already drawn between the two.
function wire(from, to, turn) {
  const within = from.band === to.band;
  const [out, back] = [wayOut(from, 1), wayOut(to, within ? 1 : -1).reverse()];
  const [[x0, y0], [x1, y1]] = [out.at(-1), back[0]];
  let controls;
  if (within) {
    const reach = x0 + 34 + Math.min(Math.abs(y1 - y0) / 8, 26) + turn * PARALLEL_GAP;
    const spread = y0 === y1 ? 26 : 0;
    controls = [[reach, y0 - spread], [reach, y1 + spread]];
  } else {
    // An edge that skips a band bows, so as not to pass for two edges through a node there.
    const skips = to.band.depth - from.band.depth > 1;
    const bow = Math.ceil(turn / 2) * (turn % 2 ? 1 : -1) * PARALLEL_GAP * 1.4 + (skips ? 44 : 0);
    controls = [[(x0 + x1) / 2, y0 + bow], [(x0 + x1) / 2, y1 + bow]];
  }
  const curve = [[x0, y0], ...controls, [x1, y1]];
  const at = (t) => {
    const weights = [(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t ** 3];
    return [0, 1].map((axis) => curve.reduce((sum, point, number) => sum + weights[number] * point[axis], 0));
  };
  const places = within ? [0.5] : [0.5, 0.6, 0.4, 0.7, 0.3];
  return { within, spots: places.map(at), d: `M${out.join("L")}C${controls.join(" ")} ${back.join("L")}` };
}

function wireAll(edges, boxes) {
  const turns = new Map();
  return edges.map((edge) => {
    const [src, dst] = [boxes.get(edge.src), boxes.get(edge.dst)];
    const forward = (src.x - dst.x || src.y - dst.y) <= 0;
    const [from, to] = forward ? [src, dst] : [dst, src];
    const pair = JSON.stringify([from.node.id, to.node.id]);
    turns.set(pair, (turns.get(pair) ?? -1) + 1);
    const fan = JSON.stringify([from.node.id, to.band.depth, edge.type, forward]);
    return { edge, forward, fan, ...wire(from, to, turns.get(pair)) };
  });
}

// Earlier wires choose first. A name with no room is left to the tooltip and to the node's details.
function placeNames(wires) {
  const fans = new Map();
  for (const each of wires) (fans.get(each.fan) ?? fans.set(each.fan, []).get(each.fan)).push(each);
  const placed = [];
  for (const fan of fans.values()) {
    const { text, width } = relationText(fan[0].edge.type);
    for (const group of fan.length > MOST_NAMED_IN_A_FAN ? [fan] : fan.map((each) => [each])) {
      const { spots, within } = group[Math.floor(group.length / 2)];
      const clear = ([x, y]) =>
        placed.every((name) => Math.abs(name.y - y) >= LABEL_HEIGHT || Math.abs(name.x - x) > (name.width + width) / 2);
      const spot = spots.map(([x, y]) => [within ? x + width / 2 - 12 : x, y]).find(clear);
      if (spot) placed.push({ text, width, x: spot[0], y: spot[1], edges: group.map((each) => each.edge) });
    }
  }
  return placed;
}
