// The panel of one node: its properties and its relations.

// A Value as JSON would write it. Integers arrive as text, and stay exact that way.
function valueText(value) {
  if (value.list_value) return `[${value.list_value.values.map(valueText).join(", ")}]`;
  if (value.map_value) {
    const pairs = Object.entries(value.map_value.values).map(([key, item]) => `${JSON.stringify(key)}: ${valueText(item)}`);
    return `{${pairs.join(", ")}}`;
  }
  if ("double_value" in value) return String(value.double_value).replace(/^-?\d+$/, "$&.0");
  return value.int_value ?? JSON.stringify(value.string_value ?? value.bool_value ?? null);
}

function valueElement(value) {
  if (!("string_value" in value)) return html("code", { class: "value" }, valueText(value));
  return html("span", { class: "value" }, linesNode(value.string_value));
}

function propertyList(properties) {
  const row = ([key, value]) => html("li", {}, html("span", {}, key), valueElement(value));
  return pagedList("pairs", Object.entries(properties), row);
}

// Only the live page has `relations`, which asks the graph for all of them.
function detailsPanel(run, id, edges, onClose, relations) {
  const node = run.node(id);
  const link = (edge) => {
    const { properties } = run.result.edges.get(edge.id) ?? edge;
    const other = run.name(edge.src === id ? edge.dst : edge.src);
    return html("li", {}, stepElement(edge.type, edge.src === id), ` ${other}`, propertyList(properties));
  };
  const absent = run.result.nodes.has(id) ? "None." : "Only the nodes of a result come with their properties.";
  return [
    html("button", { "aria-label": "Close", click: onClose }, "×"),
    html("h2", {}, node.name || id),
    faint([...node.labels, node.depth > 0 && `${counted(node.depth, "step")} from the start`].filter(Boolean).join(" · ")),
    faint(`Id: ${id}`),
    node.aliases.length > 0 && faint(`Also called: ${node.aliases.join(", ")}`),
    html("h3", {}, "Properties"),
    Object.keys(node.properties).length ? propertyList(node.properties) : faint(absent),
    relations && html("h3", {}, "Relations"),
    relations?.(id),
    (edges.length > 0 || !relations) && html("h3", {}, "In this drawing"),
    !relations && faint(edges.length ? "The graph may hold more." : "None of its relations is drawn. The graph may hold some."),
    pagedList("links", edges, link),
  ];
}
