SELECT name FROM players WHERE "town" = "York" AND name LIKE 'a%'
SELECT name, max(age) FROM players
SELECT name, min(height), town FROM players WHERE town IS NOT NULL AND age GROUP BY town
SELECT t.name, count(*) FROM players p JOIN teams t ON t.id = p.team_id GROUP BY p.team_id ORDER BY t.town
SELECT town, count(*) FROM players WHERE name = 'nobody'
SELECT town, count(*) FROM players WHERE age > 25 GROUP BY active
SELECT sum(town = 'York'), avg(active), total(age) / 2, max(id, 2), iif(count(*) > 1, 'many', 'one') FROM players GROUP BY id
SELECT strftime('%Y', joined), strftime('%Y-%m', joined), strftime('%m/%d', joined), strftime('%w', joined), strftime('%m', joined) + 1 FROM players
SELECT strftime('%m', joined) m, count(*) FROM players GROUP BY m HAVING m >= '02' ORDER BY CAST(m AS INTEGER)
SELECT name FROM players WHERE strftime('%Y', joined) = '2024' OR joined LIKE '2023-03%' OR substr(joined, 1, 7) = '2023-01'
SELECT name FROM players WHERE strftime('%Y-%m', joined) >= '2023-03-01' AND joined <= '2024-03'
SELECT date(played), date(played, 'start of month', '+1 month', '-1 day'), datetime(played, '+90 minutes'), strftime('%H:%M', played) FROM games
SELECT name FROM games WHERE date(played) = '2024-01-31' AND played > date('2024-01-30', '+1 day')
SELECT julianday(played) - julianday(joined), strftime('%s', played) - strftime('%s', joined), played - joined, julianday(joined) FROM games, players
SELECT count(*) FROM players WHERE joined < date('now') AND joined < datetime('now', '-1 day')
SELECT name FROM players ORDER BY id LIMIT 1, 2
