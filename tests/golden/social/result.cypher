// The walk stopped as max_depth_reached.
CREATE CONSTRAINT jev_graph_ids IF NOT EXISTS FOR (n:Node) REQUIRE n.id IS UNIQUE;
UNWIND [
  {`职业`: '产品经理', `name`: '沈若溪', `aliases`: ['小沈'], `_jev_graph`: '{"aliases": ["小沈"], "copies": ["name", "aliases"], "name": "沈若溪", "version": 1}', `id`: 'p1'},
  {`职业`: '医生', `name`: '唐一诺', `aliases`: ['唐医生'], `_jev_graph`: '{"aliases": ["唐医生"], "copies": ["name", "aliases"], "name": "唐一诺", "version": 1}', `id`: 'p3'}
] AS row
MERGE (n:Node {id: row.id}) SET n += row, n:`Person`;
UNWIND [
  {`日期`: '2026-04-12', `name`: '2026环湖长跑节', `aliases`: ['环湖马拉松'], `_jev_graph`: '{"aliases": ["环湖马拉松"], "copies": ["name", "aliases"], "name": "2026环湖长跑节", "version": 1}', `id`: 'e1'},
  {`日期`: '2026-10-18', `name`: '秋日读书会', `_jev_graph`: '{"copies": ["name"], "name": "秋日读书会", "version": 1}', `id`: 'e2'}
] AS row
MERGE (n:Node {id: row.id}) SET n += row, n:`Event`;
UNWIND [
  {`name`: '苏州', `aliases`: ['姑苏'], `_jev_graph`: '{"aliases": ["姑苏"], "copies": ["name", "aliases"], "name": "苏州", "version": 1}', `id`: 'l1'}
] AS row
MERGE (n:Node {id: row.id}) SET n += row, n:`Place`;
UNWIND [
  {`src`: 'p1', `dst`: 'e1', `stored`: {`成绩`: '3:58:20', `id`: 'edge:ATTENDED:p1:e1'}},
  {`src`: 'p1', `dst`: 'e2', `stored`: {`id`: 'edge:ATTENDED:p1:e2'}},
  {`src`: 'p3', `dst`: 'e1', `stored`: {`成绩`: '4:12:05', `id`: 'edge:ATTENDED:p3:e1'}}
] AS row
MATCH (a:Node {id: row.src}) MATCH (b:Node {id: row.dst})
MERGE (a)-[r:`ATTENDED` {id: row.stored.id}]->(b) SET r += row.stored;
UNWIND [
  {`src`: 'p1', `dst`: 'p3', `stored`: {`id`: 'edge:FRIEND_OF:p1:p3'}}
] AS row
MATCH (a:Node {id: row.src}) MATCH (b:Node {id: row.dst})
MERGE (a)-[r:`FRIEND_OF` {id: row.stored.id}]->(b) SET r += row.stored;
UNWIND [
  {`src`: 'p3', `dst`: 'l1', `stored`: {`id`: 'edge:LIVES_IN:p3:l1'}}
] AS row
MATCH (a:Node {id: row.src}) MATCH (b:Node {id: row.dst})
MERGE (a)-[r:`LIVES_IN` {id: row.stored.id}]->(b) SET r += row.stored;
