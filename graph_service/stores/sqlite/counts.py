"""Counts of edges: by type, and at each hub."""

import sqlite3

# A node with fewer edges than this in one direction has them counted when it is asked about.
_HUB_EDGES = 32
_ENDS = ("src", "dst")
_ADD = "ON CONFLICT DO UPDATE SET count = count + excluded.count"

_COUNTED = """SELECT {1}, type, {0}, count(*) FROM edges WHERE {1} IN (
                  SELECT id FROM asked WHERE NOT EXISTS (SELECT 1 FROM degrees WHERE node = id AND incoming = {0})
              ) GROUP BY {1}, type"""
AT_NODES = f"""WITH asked(id) AS (SELECT value FROM json_each(?))
               SELECT json_group_array(json_array(node, type, incoming, count)) FROM (
                   SELECT * FROM degrees WHERE node IN asked
                   UNION ALL {_COUNTED.format(0, "src")} UNION ALL {_COUNTED.format(1, "dst")})"""


def count_edges(db: sqlite3.Connection, table: str, sign: int) -> int:
    """Counts the edges in `table`, which `edges` has just gained or lost. Leaves their ends in temp.ends."""
    execute = db.execute
    execute("CREATE TEMP TABLE ends (node TEXT, incoming INTEGER, count INTEGER)")
    for incoming, end in enumerate(_ENDS):
        execute(f"INSERT INTO ends SELECT {end}, {incoming}, count(*) FROM {table} GROUP BY {end}")
        is_hub = f"EXISTS (SELECT 1 FROM degrees d WHERE d.node = {{}} AND d.incoming = {incoming})"
        if table == "edges":
            grown = f"count >= {_HUB_EDGES}"
        else:
            execute(f"""INSERT INTO degrees SELECT {end}, type, {incoming}, {sign} * count(*) FROM {table} t
                        WHERE {is_hub.format(f"t.{end}")} GROUP BY {end}, type {_ADD}""")
            grown = f"""NOT {is_hub.format("ends.node")}
                        AND EXISTS (SELECT 1 FROM edges WHERE {end} = ends.node LIMIT 1 OFFSET {_HUB_EDGES - 1})"""
        if sign > 0:
            execute(f"""INSERT INTO degrees SELECT {end}, type, {incoming}, count(*) FROM edges
                        WHERE {end} IN (SELECT node FROM ends WHERE incoming = {incoming} AND {grown})
                        GROUP BY {end}, type""")
    counts = execute(f"SELECT type, {sign} * count(*) FROM {table} GROUP BY type").fetchall()
    db.executemany(f"INSERT INTO relations VALUES (?, ?) {_ADD}", counts)
    if sign < 0:
        execute("DELETE FROM degrees WHERE node IN (SELECT node FROM ends) AND count = 0")
        execute("DELETE FROM relations WHERE count = 0")
    return sign * int(sum(count for _, count in counts))
