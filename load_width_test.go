package penstock

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestOneByteOverASlicePlansASecondPartition(t *testing.T) {
	const slice = 8 << 20
	record := strings.Repeat("x", 1023) + "\n"
	full := strings.Repeat(record, slice/len(record))
	dir := files{"full.csv": full, "over.csv": full + "y"}.write(t)
	for _, c := range []struct {
		file                string
		threads, partitions int
		slices, rows        int64
	}{
		{"full.csv", 8, 1, 1, 8192},
		{"over.csv", 8, 2, 2, 8193},
		{"over.csv", 1, 1, 2, 8193},
	} {
		db, _ := newDB(t, Options{WorkDir: dir, Threads: c.threads})
		mustExec(t, db, "CREATE TABLE t (s TEXT)")
		load := "LOAD CSV ? INTO t MODE APPEND"
		var report struct{ Pipelines []struct{ Partitions int } }
		must(t, json.Unmarshal([]byte(mustQuery(t, db, "EXPLAIN "+load, c.file).Plan().JSON()), &report))
		planned := report.Pipelines[0].Partitions
		if r := mustExec(t, db, load, c.file); planned != c.partitions || r.Partitions != c.partitions || r.Slices != c.slices || r.RowsLoaded != c.rows {
			t.Errorf("%+v: planned %d partitions, and got %+v", c, planned, r)
		}
	}
}

const createMixed = `CREATE TABLE mixed (
	id BIGINT PRIMARY KEY, code TEXT UNIQUE, kind TEXT, note TEXT, ok BOOLEAN, small SMALLINT,
	price DECIMAL(30,2), weight DOUBLE, day DATE, at TIMESTAMP);`

// mixed returns records of every kind of column, with NULLs, CRLFs and quoted line ends.
func mixed(n int) string {
	rng := rand.New(rand.NewPCG(2, 3))
	notes := []string{"plain", `5" disk`, "\"two\nlines\"", `"a ""quote"", and a comma"`, `""`, "é"}
	return lines(n, func(i int) string {
		fields := []string{
			fmt.Sprint(i * 7919 % 1000003), fmt.Sprintf("c%x", rng.Uint64()), fmt.Sprint("kind", rng.IntN(5)), notes[rng.IntN(len(notes))],
			fmt.Sprint(rng.IntN(2) == 0), fmt.Sprint(rng.IntN(1000) - 500), fmt.Sprintf("%d.%02d", rng.Int64(), rng.IntN(100)),
			fmt.Sprint(rng.NormFloat64()), fmt.Sprintf("%d-03-04", 1900+rng.IntN(200)), fmt.Sprintf("2024-01-05T10:%02d:00+02", rng.IntN(60)),
		}
		fields[1+rng.IntN(len(fields)-1)] = ""
		return strings.Join(fields, ",") + strings.Repeat("\r", rng.IntN(2))
	})
}

// digests returns a hash of each of a table's files.
func digests(t *testing.T, db *DB, table string) (sums []string) {
	t.Helper()
	for _, path := range liveFiles(t, db, table) {
		data, err := os.ReadFile(path)
		must(t, err)
		sums = append(sums, fmt.Sprintf("%x", sha256.Sum256(data)))
	}
	return sums
}

func gzipped(t *testing.T, text string) string {
	t.Helper()
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err := w.Write([]byte(text))
	must(t, err)
	must(t, w.Close())
	return out.String()
}

func TestFilesAreByteIdenticalAtAnyWidth(t *testing.T) {
	text := mixed(6000)
	inputs := files{"mixed.csv": text, "mixed.csv.gz": gzipped(t, text)}
	dir := inputs.write(t)
	for name := range inputs {
		var want []string
		for _, threads := range widths {
			db, _ := newDB(t, Options{WorkDir: dir, Threads: threads})
			mustExec(t, db, createMixed+"SET slice_bytes = '16KiB'; SET target_file_bytes = '100KiB'")
			if r := mustExec(t, db, "LOAD CSV ? INTO mixed MODE APPEND", name); r.Partitions != threads || r.RowsLoaded != 6000 {
				t.Fatalf("%s at width %d: got %+v", name, threads, r)
			}
			got := digests(t, db, "mixed")
			if len(got) < 3 {
				t.Fatalf("%d files are too few to show where files are cut", len(got))
			}
			if want == nil {
				want = got
			}
			wantEqual(t, fmt.Sprintf("%s at width %d", name, threads), got, want)
		}
	}
}

func TestRowOrderIsTheSourcesAtAnyWidth(t *testing.T) {
	dir := files{"people.csv": people(1, 3000)}.write(t)
	all := strings.Fields(lines(3000, func(i int) string { return fmt.Sprint(i) }))
	for _, threads := range widths {
		db, _ := newDB(t, Options{WorkDir: dir, Threads: threads})
		mustExec(t, db, createPerson+"SET slice_bytes = 500; LOAD CSV 'people.csv' INTO person MODE APPEND")
		wantRows(t, db, "SELECT id FROM person", all...)
		wantRows(t, db, "SELECT id FROM person LIMIT 100 OFFSET 1234", all[1234:1334]...)
		wantRows(t, db, "SELECT id FROM person ORDER BY id <= 1000", slices.Concat(all[1000:], all[:1000])...)
	}
}
