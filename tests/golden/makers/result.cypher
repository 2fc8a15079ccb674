// The walk stopped as max_depth_reached.
CREATE CONSTRAINT jev_graph_ids IF NOT EXISTS FOR (n:Node) REQUIRE n.id IS UNIQUE;
UNWIND [
  {`price`: 1290.0, `weight_kg`: 0.9, `name`: 'Kestrel Drone', `_jev_graph`: '{"copies": ["name"], "name": "Kestrel Drone", "version": 1}', `id`: 'kestrel'}
] AS row
MERGE (n:Node {id: row.id}) SET n += row, n:`Product`;
UNWIND [
  {`employees`: 420, `founded`: 1998, `name`: 'Boreal Instruments', `aliases`: ['Boreal'], `_jev_graph`: '{"aliases": ["Boreal"], "copies": ["name", "aliases"], "name": "Boreal Instruments", "version": 1}', `id`: 'boreal'}
] AS row
MERGE (n:Node {id: row.id}) SET n += row, n:`Company`;
UNWIND [
  {`born`: 1971, `phone`: '+46 8 555 0101', `name`: 'Ada Lindqvist', `_jev_graph`: '{"copies": ["name"], "name": "Ada Lindqvist", "version": 1}', `id`: 'ada'}
] AS row
MERGE (n:Node {id: row.id}) SET n += row, n:`Person`;
UNWIND [
  {`name`: 'Stockholm', `_jev_graph`: '{"copies": ["name"], "name": "Stockholm", "version": 1}', `id`: 'sto'}
] AS row
MERGE (n:Node {id: row.id}) SET n += row, n:`City`;
UNWIND [
  {`src`: 'boreal', `dst`: 'sto', `stored`: {`id`: 'edge:BASED_IN:boreal:sto'}}
] AS row
MATCH (a:Node {id: row.src}) MATCH (b:Node {id: row.dst})
MERGE (a)-[r:`BASED_IN` {id: row.stored.id}]->(b) SET r += row.stored;
UNWIND [
  {`src`: 'ada', `dst`: 'boreal', `stored`: {`id`: 'edge:FOUNDED:ada:boreal'}}
] AS row
MATCH (a:Node {id: row.src}) MATCH (b:Node {id: row.dst})
MERGE (a)-[r:`FOUNDED` {id: row.stored.id}]->(b) SET r += row.stored;
UNWIND [
  {`src`: 'kestrel', `dst`: 'boreal', `stored`: {`id`: 'edge:MADE_BY:kestrel:boreal'}}
] AS row
MATCH (a:Node {id: row.src}) MATCH (b:Node {id: row.dst})
MERGE (a)-[r:`MADE_BY` {id: row.stored.id}]->(b) SET r += row.stored;
