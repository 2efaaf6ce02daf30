package penstock

import (
	"fmt"
	"path/filepath"
	"testing"
)

// The keys, the parent's index and the sort are each larger than the tight limit allows.
func TestTightMemoryLimitGivesTheSameOutput(t *testing.T) {
	const n, tight = 60_000, 5 << 20
	name := func(i int) string { return fmt.Sprintf("a rather long name of number %d", i*7919%n) }
	parents := lines(n, func(i int) string { return fmt.Sprintf("%s,%d", name(i), i%10) })
	children := lines(n, func(i int) string { return fmt.Sprintf("%d,%s", i, name(3*i)) })
	inputs := files{
		"parents.csv": parents, "children.csv": children,
		"repeat.csv": parents + name(31_000) + ",1\n", "orphan.csv": children + "0,nobody\n",
	}.write(t)
	type output struct {
		Files, Sorted  []string
		Repeat, Orphan *Error
	}
	produce := func(limit int64) (out output, workers int) {
		db, _ := newDB(t, Options{WorkDir: inputs, Threads: 8, MemoryLimit: limit})
		workers = mustExec(t, db, `SET slice_bytes = '64KiB'; SET batch_rows = 512;
			CREATE TABLE parent (name TEXT PRIMARY KEY, digit INTEGER);
			CREATE TABLE child (id BIGINT PRIMARY KEY, parent TEXT REFERENCES parent);
			LOAD CSV 'parents.csv' INTO parent MODE APPEND;
			LOAD CSV 'children.csv' INTO child MODE APPEND`).Partitions
		out.Files = append(digests(t, db, "parent"), digests(t, db, "child")...)
		out.Sorted = rowsOf(t, db, "SELECT * FROM parent ORDER BY digit DESC")
		out.Repeat = wantFailure(t, db, CodeKey, "LOAD CSV 'repeat.csv' INTO parent MODE OVERWRITE")
		out.Orphan = wantFailure(t, db, CodeReference, "LOAD CSV 'orphan.csv' INTO child MODE OVERWRITE")
		return out, workers
	}
	want, wide := produce(0)
	got, narrow := produce(tight)
	wantEqual(t, "the output under a tight limit", got, want)
	wantEqual(t, "rows and lines", []int64{int64(len(got.Sorted)), got.Repeat.FirstLine, got.Repeat.Line, got.Orphan.Line}, []int64{n, 31_000, n + 1, n + 1})
	if narrow >= wide {
		t.Errorf("the tight limit ran %d workers, and the default %d", narrow, wide)
	}

	// With nowhere to spill the same load fails, which shows that it spilled above.
	db, dir := newDB(t, Options{WorkDir: inputs, MemoryLimit: tight})
	for _, variable := range []string{"TMPDIR", "TMP"} {
		t.Setenv(variable, filepath.Join(inputs, "missing"))
	}
	mustExec(t, db, "SET slice_bytes = '64KiB'; SET batch_rows = 512; CREATE TABLE parent (name TEXT PRIMARY KEY, digit INTEGER)")
	_ = wantFailure(t, db, CodeIO, "LOAD CSV 'parents.csv' INTO parent MODE APPEND")
	wantOnlyLiveFiles(t, db, dir)
}

func TestSliceLargerThanTheLimitIsALimitError(t *testing.T) {
	db, dir := newDB(t, Options{WorkDir: files{"people.csv": people(1, 100_000)}.write(t), MemoryLimit: 1 << 20})
	mustExec(t, db, createPerson)
	const load = "LOAD CSV 'people.csv' INTO person MODE APPEND"
	_ = wantFailure(t, db, CodeLimit, load)
	wantOnlyLiveFiles(t, db, dir)
	wantEqual(t, "rows loaded once the limit is raised", mustExec(t, db, "SET memory_limit = '256MiB';"+load).RowsLoaded, 100_000)
}
