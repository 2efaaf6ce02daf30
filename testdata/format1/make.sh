#!/usr/bin/env bash
# A record of how the folders beside it were made, in an empty folder. Never run it over them.
set -euo pipefail
mkdir types constraints partitions history delta external routed
sql() { penstock "$db/db" --format csv "${flags[@]}" -c "$1" >/dev/null; }
flags=()

# A manifest has the bounds of a table's first columns, so late repeats the last ones of every.
db=types
sql "
CREATE TABLE every (
  n INTEGER PRIMARY KEY, b BOOLEAN, i2 SMALLINT, i4 INTEGER, i8 BIGINT, d4 DECIMAL(4,1), d18 DECIMAL(18,3), d38 DECIMAL(38,10),
  f4 REAL, f8 DOUBLE, t TEXT, day DATE, us TIMESTAMP, ns TIMESTAMP(9));
INSERT INTO every VALUES
  (1, false, '-32768', '-2147483648', '-9223372036854775808', '-999.9', '-999999999999999.999', '-9999999999999999999999999999.9999999999',
   '-3.4028235e38', '-1.7976931348623157e308', '', '0001-01-01', '0001-01-01 00:00:00', '1678-01-01 00:00:00'),
  (2, true, 32767, 2147483647, 9223372036854775807, 999.9, 999999999999999.999, 9999999999999999999999999999.9999999999,
   '3.4028235e38', '5e-324', 'Zoë, \"東\" 🚇', '9999-12-31', '9999-12-31 23:59:59.999999', '2261-12-31 23:59:59.999999999');
INSERT INTO every (n) VALUES (3);
INSERT INTO every (n, f4, f8, t) VALUES (4, 'NaN', '-Infinity', 'NULL'), (5, 'Infinity', '-0.0', 'two
lines'), (6, 0.1, 'NaN', '$(printf 'long %.0s' {1..60})end');
CREATE TABLE late AS SELECT n, f4, f8, t, day, us, ns FROM every WHERE n <= 2;
INSERT INTO late SELECT n, f4, f8, t, day, us, ns FROM every WHERE n > 3;
CREATE TABLE defaults (
  n INTEGER NOT NULL, b BOOLEAN DEFAULT true, i BIGINT DEFAULT 6 * 7, d DECIMAL(5,2) DEFAULT -1.5, f DOUBLE DEFAULT 1e3,
  t TEXT DEFAULT 'it''s', day DATE DEFAULT DATE '2024-02-29', ns TIMESTAMP(9) DEFAULT '2024-01-05 10:00:00.000000001',
  made TIMESTAMP NOT NULL DEFAULT now());
CREATE TABLE \"Odd name/é\" AS SELECT 1 AS \"select\", 'x' AS \"a \"\"b\"\"\";
CREATE TABLE many (id BIGINT PRIMARY KEY, code TEXT UNIQUE, kind TEXT, n INTEGER)"
# Enough unsorted keys for Bloom filters, with a dictionary and deltas, and then a row group that lost a row.
awk 'BEGIN { for (n = 0; n <= 1040; n++) printf "%d,c%d,%s,%d\n", n * 389 % 1049, n * 97 % 1049, n % 5 ? "odd" : "", n }' >many.csv
sql "LOAD CSV 'many.csv' INTO many MODE APPEND; DELETE FROM many WHERE n = 500"

db=constraints
printf '4,Quay,2,q\n1,Twice,1,\n5,Far,9,\nsix,Word,1,\n7,Short\n' >stops.csv
sql "
CREATE NODE TABLE line (code TEXT PRIMARY KEY CHECK (code ~ '^[A-Z][0-9]\$'), name TEXT NOT NULL UNIQUE);
CREATE NODE TABLE stop (id BIGINT PRIMARY KEY, name TEXT NOT NULL, zone SMALLINT CHECK (zone BETWEEN 1 AND 3), note TEXT);
CREATE EDGE TABLE calls (FROM line TO stop, km DECIMAL(4,1), UNIQUE (src, dst)) CARDINALITY 2..3;
CREATE EDGE TABLE walk (FROM stop TO stop);
CREATE TABLE platform (stop BIGINT REFERENCES stop, n INTEGER, CONSTRAINT one_number PRIMARY KEY (stop, n));
CREATE TABLE sign (id INTEGER PRIMARY KEY, stop BIGINT, n INTEGER, above INTEGER REFERENCES sign, FOREIGN KEY (stop, n) REFERENCES platform);
CREATE TABLE rule (n INTEGER, t TEXT, day DATE,
  CONSTRAINT numbers CHECK (CASE WHEN n < 0 THEN abs(n) % 2 = 0 ELSE CAST(n AS BIGINT) * 2 - 1 NOT IN (5, 7) END),
  CONSTRAINT texts CHECK (t IS NULL OR NOT (t ILIKE 'x!%%' ESCAPE '!') AND length(trim(BOTH '-' FROM t) || n::TEXT) <= 5),
  CONSTRAINT times CHECK (extract(year FROM day + INTERVAL '1 month') <> coalesce(n, 2000)));
BEGIN;
INSERT INTO line VALUES ('M1', 'Harbour');
INSERT INTO stop VALUES (1, 'Central', 1, 'a'), (2, 'Mill', 2, 'b'), (3, 'Weir', NULL, NULL);
INSERT INTO calls VALUES ('M1', 1, 0), ('M1', 2, 1.2);
INSERT INTO walk VALUES (1, 2);
INSERT INTO platform VALUES (1, 1), (1, 2);
INSERT INTO sign VALUES (1, 1, 2, 2), (2, NULL, NULL, NULL);
INSERT INTO rule VALUES (-2, '--abc--', '2000-01-01');
COMMIT;
LOAD CSV 'stops.csv' INTO stop MODE APPEND REJECTS INTO bad;
ALTER TABLE stop RENAME TO station;
ALTER TABLE station RENAME COLUMN zone TO ring;
ALTER TABLE station DROP COLUMN note;
ALTER TABLE station ADD COLUMN note INTEGER;
ALTER TABLE station ADD COLUMN opened DATE NOT NULL DEFAULT '1962-05-01' CHECK (opened > '1900-01-01');
INSERT INTO station VALUES (8, 'Yard', 3, 80, '2009-06-30');
CREATE TABLE stop (n INTEGER);
INSERT INTO stop VALUES (9)"

db=partitions
sql "
CREATE TABLE by_value (v TEXT, n INTEGER PRIMARY KEY) PARTITION BY VALUE(v);
INSERT INTO by_value VALUES ('eu', 1), ('', 2), (NULL, 3), ('a/b', 4), ('null', 5), ('..', 6);
ALTER TABLE by_value RENAME COLUMN v TO w;
CREATE TABLE by_values (b BOOLEAN, d DECIMAL(4,2), f DOUBLE, day DATE, ts TIMESTAMP) PARTITION BY VALUE(b), VALUE(d), VALUE(f), VALUE(day), VALUE(ts);
INSERT INTO by_values VALUES (true, -1.5, 0.25, '2024-02-29', '2024-01-05 10:00:00.25');
CREATE TABLE by_hash (k TEXT PRIMARY KEY, n BIGINT) PARTITION BY HASH(k, 3);
INSERT INTO by_hash VALUES ('a', 1), ('b', 2), ('c', 3), ('iceberg', 4);
CREATE TABLE by_range (n BIGINT, id BIGINT) PARTITION BY RANGE(n, 100, 200), HASH(id, 16);
INSERT INTO by_range VALUES (99, 34), (100, 34), (200, 1), (NULL, NULL);
CREATE TABLE by_year (day DATE) PARTITION BY YEAR(day);
INSERT INTO by_year VALUES ('0987-06-05'), ('2023-01-01'), ('2024-12-31');
ALTER TABLE by_year DROP PARTITION (year = 2023);
CREATE TABLE by_month (day DATE) PARTITION BY MONTH(day);
INSERT INTO by_month VALUES ('2024-04-30');
CREATE TABLE by_day (ts TIMESTAMP(9)) PARTITION BY DAY(ts);
INSERT INTO by_day VALUES ('1969-12-31 23:59:59.999999999');
CREATE TABLE by_hour (ts TIMESTAMP, n INTEGER) PARTITION BY HOUR(ts) ORDER BY n;
INSERT INTO by_hour VALUES ('2026-04-02 10:05', 3), ('2026-04-02 10:10', 1), ('2026-04-02 11:00', 5);
INSERT INTO by_hour VALUES ('2026-04-02 10:59', 2);
COMPACT TABLE by_hour;
CREATE TABLE small (n INTEGER PRIMARY KEY);
INSERT INTO small VALUES (1); INSERT INTO small VALUES (2); COMPACT TABLE small;
$(printf 'INSERT INTO small VALUES (%d);' {3..20})
SET slice_bytes = 1;
INSERT INTO small VALUES (21), (22), (23)"

db=history
sql "
CREATE TABLE t (n INTEGER PRIMARY KEY, v TEXT);
ALTER DATABASE SET grace = '6 hours';
ALTER DATABASE SET history = '36500 days';
INSERT INTO t VALUES (1, 'one'), (2, 'two');
INSERT INTO t VALUES (3, 'three');
UPDATE t SET v = 'TWO' WHERE n = 2;
COMPACT TABLE t;
ALTER TABLE t RENAME COLUMN v TO w;
DELETE FROM t WHERE n = 1;
CREATE TABLE gone AS SELECT 7 AS n;
DROP TABLE gone;
$(printf 'INSERT INTO t (n) VALUES (%d);' {4..10})"

db=delta
sql "
CREATE TABLE t (n INTEGER); EXPORT DELTA t; DROP TABLE t;
CREATE TABLE t (n INTEGER PRIMARY KEY, region TEXT, day DATE) PARTITION BY VALUE(region);
INSERT INTO t VALUES (1, 'eu', '2024-01-05'), (2, 'us', NULL);
EXPORT DELTA t;
INSERT INTO t VALUES (3, 'eu', '2024-01-06');
COMPACT TABLE t"
# A log that cannot be written leaves its next version owed, and a replaced file retired.
blocker=delta/db/tables/t-2/_delta_log/manifest.lock
rm -f $blocker && mkdir $blocker
sql "DELETE FROM t WHERE n = 2"
rmdir $blocker

# A location is absolute. The test puts that of its copy in place of this one.
db=external lake=/srv/lake
mkdir $lake $lake/city={north,south,west}
part() { penstock -c "COPY (SELECT $1 AS n) TO '$lake/$2.parquet'" >/dev/null; }
part 1 city=north/a && part 2 city=north/b && part 4 city=south/a && part 5 city=south/b && part 0 city=south/unlisted && part 6 city=west/a
echo '{"generation": 6, "files": ["a.parquet", "b.parquet"], "owner": "another program"}' >$lake/city=south/manifest.json
sql "CREATE EXTERNAL TABLE clicks LOCATION '$lake'; COMPACT TABLE clicks"
part 3 city=north/late
mv $lake external/lake

db=routed
coproc penstock serve routed/segments --listen 127.0.0.1:0
server=$COPROC_PID
read -r _ _ address <&"${COPROC[0]}"
flags=(--remote "east=$address" --remote "west=$address")
sql "
CREATE TABLE sale (id BIGINT PRIMARY KEY, region TEXT, note TEXT) PARTITION BY VALUE(region);
INSERT INTO sale VALUES (1, 'eu', 'moved'), (2, 'us', 'local'), (3, 'af', 'dropped');
ALTER TABLE sale MOVE PARTITION (region = 'eu') TO 'west';
ALTER TABLE sale MOVE PARTITION (region = 'eu') TO 'east';
ALTER TABLE sale MOVE PARTITION (region = 'af') TO 'west';
ALTER TABLE sale MOVE PARTITION (region = 'as') TO 'west';
ALTER TABLE sale ADD COLUMN n INTEGER DEFAULT 7;
ALTER TABLE sale RENAME COLUMN note TO remark;
INSERT INTO sale VALUES (4, 'eu', 'sent', 8);
CREATE TABLE wide (id BIGINT PRIMARY KEY) PARTITION BY HASH(id, 20);
INSERT INTO wide VALUES (1), (34);
$(printf "ALTER TABLE wide MOVE PARTITION (bucket = %d) TO 'east';" {3..19})"
# With the server gone, a dropped partition and its segment stay retired.
kill "$server" && wait "$server"
sql "ALTER TABLE sale DROP PARTITION (region = 'af')"
rm many.csv stops.csv
