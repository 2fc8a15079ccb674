CREATE TABLE teams (id INTEGER PRIMARY KEY, name TEXT, town TEXT);
CREATE TABLE players (
    id INTEGER PRIMARY KEY, name TEXT, town TEXT, age INTEGER, height DOUBLE, active BOOLEAN, joined DATE,
    team_id INTEGER REFERENCES teams (id)
);
CREATE TABLE games (id INTEGER PRIMARY KEY, name TEXT, played TIMESTAMP);
CREATE TABLE appearances (
    player_id INTEGER NOT NULL REFERENCES players (id), game_id INTEGER NOT NULL REFERENCES games (id), goals INTEGER,
    PRIMARY KEY (player_id, game_id)
);
INSERT INTO teams VALUES (1, 'Owls', 'Leeds'), (2, 'Foxes', 'York'), (3, 'Hares', 'Hull');
INSERT INTO players VALUES
    (1, 'Ada', 'York', 31, 1.75, true, '2023-01-15', 1), (2, 'Ben', 'Leeds', 24, 1.5, false, '2023-03-01', 1),
    (3, 'Cleo', 'York', 28, 1.625, true, '2024-02-20', 2), (4, 'Dan_1', 'Bath', NULL, NULL, NULL, NULL, 2),
    (5, 'Eve Ng', NULL, 24, 2.0, true, '2024-03-03', NULL);
INSERT INTO games VALUES
    (1, 'Opener', '2024-01-31 00:00:00'), (2, 'Derby', '2024-01-31 19:30:15'), (3, 'Final', '2024-04-07 15:00:00');
INSERT INTO appearances VALUES (1, 1, 2), (1, 2, 1), (3, 2, 4), (2, 2, NULL);
