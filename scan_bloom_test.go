package penstock

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
)

// shuffledKeys loads a table whose row groups all span the same keys, so only a Bloom filter can prune one.
func shuffledKeys(t *testing.T) *DB {
	t.Helper()
	text := lines(20_000, func(i int) string { return fmt.Sprintf("%d,%[1]d,k%[1]d", 2*(i*7919%20_000)) })
	db, _ := newDB(t, Options{WorkDir: files{"t.csv": text}.write(t)})
	mustExec(t, db, "CREATE TABLE t (id BIGINT PRIMARY KEY, n INTEGER UNIQUE, s TEXT UNIQUE); SET slice_bytes = 40000; LOAD CSV 't.csv' INTO t MODE APPEND")
	return db
}

func TestBloomFiltersPruneAndLoseNoRow(t *testing.T) {
	db := shuffledKeys(t)
	allButTheLast := regexp.MustCompile(`(?m)row_groups_pruned=[1-9]\d*( row_groups_read=1)?$`) // which is too small for a filter
	for _, upkeep := range []string{"VERIFY", "UPDATE t SET s = s WHERE id = 2; COMPACT TABLE t", "SET slice_bytes = '1MiB'; INSERT INTO t VALUES (-1, -1, ''); COMPACT TABLE t"} {
		mustExec(t, db, upkeep)
		for id := 0; id < 40_000; id += 2_998 {
			for _, test := range []string{"id = %d", "n IN (1, %d)", "s = 'k%d'"} {
				wantRows(t, db, "SELECT id FROM t WHERE "+fmt.Sprintf(test, id), fmt.Sprint(id))
			}
			_ = wantFailure(t, db, CodeKey, "INSERT INTO t VALUES (?, NULL, NULL)", id)
		}
		for _, absent := range []string{"id = 20001", "n = 20001", "s = 'k20001'"} {
			if report := rowsOf(t, db, "EXPLAIN ANALYZE SELECT * FROM t WHERE "+absent)[0]; !allButTheLast.MatchString(report) {
				t.Errorf("after %s:\n%s", upkeep, report)
			}
		}
	}
}

func TestBloomFiltersAreParquetsOwnAndAreChecked(t *testing.T) {
	db := shuffledKeys(t)
	path := liveFiles(t, db, "t")[0]
	content, err := os.ReadFile(path)
	must(t, err)
	file, err := parquet.OpenFile(strings.NewReader(string(content)), int64(len(content)))
	must(t, err)
	for i, value := range []parquet.Value{parquet.Int64Value(15838), parquet.Int32Value(15838), parquet.ByteArrayValue([]byte("k15838"))} {
		if found, err := file.RowGroups()[0].ColumnChunks()[i].BloomFilter().Check(value); !found || err != nil {
			t.Errorf("another reader does not find %v: %v", value, err)
		}
	}
	content[file.Metadata().RowGroups[0].Columns[0].MetaData.BloomFilterOffset+100] ^= 1
	must(t, os.WriteFile(path, content, 0o666))
	for _, statement := range []string{"SELECT * FROM t WHERE id = 15838", "VERIFY"} {
		wantEqual(t, statement, wantFailure(t, db, CodeCorrupt, statement).File, path)
	}
}
