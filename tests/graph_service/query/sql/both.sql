SELECT p.name FROM players p JOIN teams t ON t.id = p.team_id WHERE t.name = 'Owls'
SELECT p.name, t.name FROM players p, teams t WHERE t.town = p.town
SELECT * FROM appearances
SELECT t.*, p.age FROM teams t JOIN players p USING (town)
SELECT * FROM teams JOIN games USING (id)
SELECT count(*) FROM teams NATURAL JOIN (SELECT town FROM players) p
SELECT p.name, count(*) FROM players p JOIN appearances a ON a.player_id = p.id GROUP BY p.id, p.name
SELECT t.name, count(p.id) FROM teams t LEFT JOIN players p ON p.team_id = t.id AND p.age > 25 GROUP BY t.name
SELECT t.name, p.name FROM players p RIGHT JOIN teams t ON p.team_id = t.id
SELECT p.name, g.name, a.goals FROM players p LEFT JOIN appearances a ON a.player_id = p.id LEFT JOIN games g ON g.id = a.game_id
SELECT p.name, g.name FROM players p LEFT JOIN appearances a ON a.player_id = p.id LEFT JOIN games g ON g.id = a.game_id AND g.name = 'Derby'
SELECT t.name, p.name, a.goals FROM teams t LEFT JOIN players p ON p.town = t.town LEFT JOIN appearances a ON a.player_id = p.id
SELECT t.name, g.name FROM teams t LEFT JOIN players p ON p.team_id = t.id JOIN appearances a ON a.player_id = p.id JOIN games g ON g.id = a.game_id
SELECT t.name FROM teams t LEFT JOIN players p ON p.team_id = t.id WHERE p.id IS NULL
SELECT p.name, coalesce(s.n, 0) FROM players p LEFT JOIN (SELECT player_id, sum(goals) n FROM appearances GROUP BY 1) s ON s.player_id = p.id
SELECT name FROM teams WHERE id NOT IN (SELECT team_id FROM players WHERE team_id IS NOT NULL)
SELECT count(*) FROM teams WHERE id NOT IN (SELECT team_id FROM players)
SELECT name FROM players p WHERE NOT EXISTS (SELECT 1 FROM appearances a WHERE a.player_id = p.id)
SELECT name FROM teams t WHERE EXISTS (SELECT age FROM players p WHERE p.team_id = t.id GROUP BY age HAVING sum(height) > 1.7)
SELECT name FROM players WHERE age > (SELECT age FROM players WHERE name = 'Cleo')
SELECT name, (SELECT name FROM teams WHERE id = team_id), (SELECT count(*) FROM appearances WHERE player_id = p.id) FROM players p
SELECT name, (SELECT q.name FROM players q WHERE q.team_id = t.id ORDER BY q.id DESC LIMIT 1) FROM teams t
WITH a(who, n) AS (SELECT player_id, count(*) FROM appearances GROUP BY 1), b AS (SELECT avg(n) m FROM a) SELECT who FROM a, b WHERE n > m
SELECT town FROM teams EXCEPT SELECT town FROM players
SELECT town FROM teams UNION ALL SELECT town FROM players UNION ALL SELECT NULL
SELECT town FROM teams UNION SELECT town FROM players ORDER BY 1 DESC LIMIT 2
SELECT age FROM players ORDER BY age LIMIT 2
SELECT name FROM players ORDER BY age DESC NULLS FIRST, name LIMIT 2 OFFSET 1
SELECT sum(age) FROM (SELECT age FROM players WHERE age > 0 ORDER BY age LIMIT 1) x
SELECT town, count(*) AS n FROM players GROUP BY town HAVING n > 1
SELECT count(*) FROM players GROUP BY team_id HAVING team_id > 1 OR min(age) < 25
SELECT DISTINCT count(*) FROM players GROUP BY town
SELECT age / 5, -age / 5, age % 7, age * 1.0 / 8, height / 2, CAST(age AS REAL) / 8, sum(age) / count(*) FROM players GROUP BY age, height
SELECT round(height, 1), abs(25 - age), CAST(height * 5 AS INTEGER), age / nullif(age - 24, 0), nullif(age, 24) FROM players
SELECT upper(name) || '/' || age, length(name), substr(name, 2, 2), substr(name, -2), replace(name, 'e', ''), trim(' ' || town) FROM players
SELECT substr(name, instr(name, ' ') + 1), substr(name, 1, instr(name, ' ') - 1) FROM players
SELECT name FROM players WHERE name LIKE 'A%a' OR name LIKE '_en' OR name LIKE '%!_%' ESCAPE '!'
SELECT name FROM players WHERE name NOT LIKE '%e%' AND lower(town) = 'york'
SELECT name FROM players WHERE age BETWEEN 24 AND 28 AND town NOT IN ('Leeds', 'Hull')
SELECT name FROM players WHERE town IN ('Bath', NULL) OR age IS NOT DISTINCT FROM 31
SELECT name, active IS NOT TRUE, age > 25 FROM players WHERE active OR NOT active OR active IS NULL
SELECT CASE WHEN age > 25 THEN 'old' WHEN age > 0 THEN 'young' END, CASE town WHEN 'York' THEN 1 ELSE 0 END, count(*) FROM players GROUP BY 1, 2
SELECT sum(CASE WHEN town = 'York' THEN age ELSE 0 END), count(CASE WHEN active THEN 1 END), count(DISTINCT age), sum(1), avg(height) FILTER (WHERE age = 24) FROM players
SELECT name, rank() OVER w, dense_rank() OVER w, count(*) OVER (), sum(age) OVER w, max(age) OVER (PARTITION BY town) FROM players WINDOW w AS (ORDER BY age)
SELECT id, lag(age) OVER (ORDER BY id), lead(name, 2, '-') OVER (ORDER BY id), avg(age) OVER (ORDER BY id ROWS 1 PRECEDING), row_number() OVER (ORDER BY name DESC) FROM players
SELECT town, 100.0 * count(*) / sum(count(*)) OVER () FROM players GROUP BY town
SELECT name FROM (SELECT name, row_number() OVER (PARTITION BY town ORDER BY age DESC) n FROM players) x WHERE n = 1
SELECT name FROM games WHERE played <= '2024-01-31' OR played > '2024-04-07'
SELECT name FROM games WHERE played BETWEEN '2024-01-31 00:00:01' AND '2024-04-07'
SELECT name FROM players WHERE joined BETWEEN '2023-01-15' AND '2023-03-01' OR joined > '2024-02-20'
SELECT min(joined), max(played), count(*) FROM players, games WHERE played > joined
SELECT 1 + 2, 'a' || 'b'
