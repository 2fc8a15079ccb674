CREATE CONSTRAINT jev_graph_ids IF NOT EXISTS FOR (n:Node) REQUIRE n.id IS UNIQUE;
UNWIND [
  {`name`: 'Gannet Point', `_jev_graph`: '{"copies": ["name"], "name": "Gannet Point", "version": 1}', `id`: 'light'}
] AS row
MERGE (n:Node {id: row.id}) SET n += row, n:`Lighthouse`;
UNWIND [
  {`age`: 41, `code`: '007', `height`: 1.0, `name`: 'Odile Marsh', `aliases`: ['007', '欧迪'], `_jev_graph`: '{"aliases": ["007", "欧迪"], "copies": ["name", "aliases"], "name": "Odile Marsh", "properties": {"more": {"tags": ["a", null, true]}}, "version": 1}', `id`: 'p:1'}
] AS row
MERGE (n:Node {id: row.id}) SET n += row, n:`Person`;
UNWIND [
  {`name`: 'Skerry', `_jev_graph`: '{"copies": ["name"], "name": "Skerry", "version": 1}', `id`: 'Skerry'}
] AS row
MERGE (n:Node {id: row.id}) SET n += row;
UNWIND [
  {`src`: 'p:1', `dst`: 'light', `stored`: {`since`: 1998, `id`: 'edge:KEEPS:p:1:light'}}
] AS row
MATCH (a:Node {id: row.src}) MATCH (b:Node {id: row.dst})
MERGE (a)-[r:`KEEPS` {id: row.stored.id}]->(b) SET r += row.stored;
UNWIND [
  {`src`: 'light', `dst`: 'Skerry', `stored`: {`id`: 'edge:STANDS_ON:light:Skerry'}}
] AS row
MATCH (a:Node {id: row.src}) MATCH (b:Node {id: row.dst})
MERGE (a)-[r:`STANDS_ON` {id: row.stored.id}]->(b) SET r += row.stored;
