// Starts the exported page, from the events inside it.

const saved = new Run();
for (const event of JSON.parse(byId("run").textContent).events) saved.add(event);
new Page().show(saved);
