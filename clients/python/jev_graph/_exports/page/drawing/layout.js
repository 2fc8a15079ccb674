// Places nodes in one band for each depth. A band with many nodes wraps into columns.

const NODE_HEIGHT = 22;
const NODE_PADDING = 8;
const COLUMN_GAP = 22;
// For the edges between two nodes of one band.
const ARC_ROOM = 64;
const MOST_NAME_WIDTH = 130;
const ruler = document.createElement("canvas").getContext("2d");

// The font is the drawing's own. The last `tail` letters stay, since names that start alike often differ there.
function fittedText(text, size, most, tail = 0) {
  ruler.font = `${size}px sans-serif`;
  const letters = Array.from(visible(text));
  const ending = letters.slice(letters.length - tail).join("");
  let shown = letters.join("");
  for (let kept = Math.min(letters.length - tail, 60) - 1; kept > 0 && ruler.measureText(shown).width > most; kept--) {
    shown = `${letters.slice(0, kept).join("")}…${ending}`;
  }
  return { text: shown, width: Math.ceil(ruler.measureText(shown).width) };
}

// Each depth's nodes, in the order of the nodes that lead to them, which keeps edges from crossing.
function orderedBands(nodes, edges) {
  const neighbours = new Map(nodes.map((node) => [node.id, []]));
  for (const { src, dst } of edges) {
    neighbours.get(src).push(dst);
    neighbours.get(dst).push(src);
  }
  const places = new Map();
  return [...new Set(nodes.map((node) => node.depth))].sort((a, b) => a - b).map((depth) => {
    const members = nodes.filter((node) => node.depth === depth).map((node) => {
      const earlier = neighbours.get(node.id).filter((id) => places.has(id));
      return { node, pull: earlier.reduce((sum, id) => sum + places.get(id), 0) / (earlier.length || 1) };
    });
    members.sort((a, b) => a.pull - b.pull || b.node.score - a.node.score || a.node.id.localeCompare(b.node.id, "en", { numeric: true }));
    members.forEach(({ node }, place) => places.set(node.id, (place + 0.5) / members.length));
    const labels = members.map(({ node }) => fittedText(node.name || node.id, 13, members.length > 30 ? 130 : 190, 3));
    const nodeWidth = labels.reduce((most, label) => Math.max(most, label.width), 24) + 2 * NODE_PADDING;
    const ids = new Set(members.map(({ node }) => node.id));
    const hasArcs = edges.some(({ src, dst }) => ids.has(src) && ids.has(dst));
    return { depth, nodeWidth, hasArcs, members: members.map(({ node }, place) => ({ node, label: labels[place].text })) };
  });
}

function shaped(bands, mostRows, gap) {
  const pitch = NODE_HEIGHT + (bands.every((band) => band.members.length <= 9) ? 42 : 10);
  let right = -gap;
  const sized = bands.map((band, number) => {
    const columns = Math.ceil(band.members.length / mostRows);
    const left = right + gap + (bands[number - 1]?.hasArcs ? ARC_ROOM : 0);
    right = left + columns * (band.nodeWidth + COLUMN_GAP) - COLUMN_GAP;
    return { ...band, columns, rows: Math.ceil(band.members.length / columns), left, right };
  });
  return { bands: sized, mostRows, pitch, width: right, height: Math.max(...sized.map((band) => band.rows)) * pitch };
}

// The wrapping that can be shown largest wins, and else the least wrapping.
function layOutAcross(bands, edges, room) {
  const tallest = Math.max(...bands.map((band) => band.members.length));
  const types = [...new Set(edges.map((edge) => edge.type))];
  const nameWidth = types.reduce((most, type) => Math.max(most, fittedText(type, 11, MOST_NAME_WIDTH).width), 30);
  const gap = nameWidth + 66;
  const size = (shape) => Math.min(1, room.width / (shape.width + 80), room.height / (shape.height + 80));
  let best = null;
  for (let rows = 12; !best || rows < 2 * tallest; rows = Math.ceil(rows * 1.08)) {
    const shape = shaped(bands, rows, gap);
    if (!best || size(shape) >= size(best)) best = shape;
  }
  // Width to spare goes to the edges.
  const spare = (room.width / size(best) - best.width - 80) / bands.length;
  best = shaped(bands, best.mostRows, gap + Math.min(Math.max(spare, 0), 130));
  const boxes = new Map();
  for (const band of best.bands) {
    // A short band spreads out, to leave room for the names of its edges.
    band.pitch = Math.min(best.height / band.rows, 3 * best.pitch);
    band.frame = { x: band.left - 12, y: -best.height / 2 - 30, width: band.right - band.left + 24, height: best.height + 38 };
    band.title = { x: (band.left + band.right) / 2, y: band.frame.y + 15 };
    band.members.forEach(({ node, label }, place) => {
      const [row, column] = [Math.floor(place / band.columns), place % band.columns];
      const x = band.left + column * (band.nodeWidth + COLUMN_GAP);
      boxes.set(node.id, { node, label, band, width: band.nodeWidth, x, y: (row - (band.rows - 1) / 2) * band.pitch });
    });
  }
  const { frame, hasArcs } = best.bands.at(-1);
  const width = frame.x + frame.width - best.bands[0].frame.x + (hasArcs ? ARC_ROOM : 0);
  return { bands: best.bands, boxes, scale: scaleToFit(width, frame.height, room), nameWidth, wire: wireAcross };
}

// `room` is the size on the screen. Depths run from left to right, unless they are easier to read from the top down.
function layOut(nodes, edges, room) {
  const bands = orderedBands(nodes, edges);
  const across = layOutAcross(bands, edges, room);
  if (across.scale >= READABLE || NARROW.matches) return across;
  const down = layOutDown(bands, edges, room);
  return down.scale > across.scale ? down : across;
}
