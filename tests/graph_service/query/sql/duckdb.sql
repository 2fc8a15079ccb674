SELECT date_trunc('month', joined), year(joined), quarter(joined), month(joined), dayname(joined), monthname(joined), dayofweek(joined) FROM players
SELECT date_trunc('week', played) w, extract(hour FROM played), date_part('isodow', played), count(*) FROM games GROUP BY ALL ORDER BY ALL
SELECT date_trunc('quarter', joined) q, count(*), lag(count(*)) OVER (ORDER BY date_trunc('quarter', joined)) FROM players GROUP BY 1
SELECT name FROM games WHERE date_trunc('month', played) = DATE '2024-01-01' AND played = date_trunc('day', TIMESTAMP '2024-01-31 12:00:00')
SELECT name FROM games WHERE played <= date_trunc('month', DATE '2024-04-09') AND played::DATE = '2024-01-31'
SELECT date_diff('day', joined, played), date_diff('month', joined, played), date_diff('week', joined, played), date_diff('year', joined, played) FROM games, players
SELECT joined + INTERVAL 1 MONTH, joined - 3, DATE '2024-06-01' - joined, joined - INTERVAL '1 year 2 days', strftime(joined, '%d %B %Y') FROM players
SELECT g.name, extract(day FROM played - joined), epoch(played - joined) FROM games g, players WHERE played - joined > INTERVAL 400 DAY
SELECT median(age), quantile_cont(height, 0.25), percentile_cont(0.9) WITHIN GROUP (ORDER BY age), stddev(age), variance(age), count_if(active) FROM players
SELECT town, name FROM players QUALIFY rank() OVER (PARTITION BY town ORDER BY age DESC) = 1
SELECT town, sum(age) AS age, rank() OVER (ORDER BY sum(age) DESC) r FROM players GROUP BY town HAVING age > 30 QUALIFY r <= 2
SELECT DISTINCT ON (town) town, name FROM players ORDER BY town, age DESC
SELECT * EXCLUDE (joined, height) FROM players WHERE name ILIKE 'A%' OR name LIKE 'b%' OR starts_with(name, 'C') OR contains(name, 'Ng')
SELECT age // 5, age::DECIMAL(5, 1) / 3, height::DECIMAL(5, 1), greatest(age, 25), concat(town, '-', id), left(name, 2), right(name, 2), age + 1 AS next, next * 2 FROM players
SELECT name FROM players WHERE team_id = ANY (SELECT id FROM teams WHERE town = 'York') AND joined < current_date
FROM teams ORDER BY id FETCH FIRST 2 ROWS ONLY
