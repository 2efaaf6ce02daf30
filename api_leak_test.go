package penstock

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"strings"
	"sync"
	"testing"
	"time"
)

// Batches are in Go's own memory, so what could leak of them is their reservation, which openOn checks.
func TestSharedDBLeaksNothingHoweverItsStatementsEnd(t *testing.T) {
	inputs := files{"good.csv": people(1, 3000), "bad.csv": people(5001, 3000) + "x,y\n"}.write(t)
	spills := t.TempDir()
	t.Setenv("TMPDIR", spills)
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // or a finalizer would close what was forgotten
	descriptors := func() int {
		entries, _ := os.ReadDir("/proc/self/fd") // none on other systems
		return len(entries)
	}
	db, dir := newDB(t, Options{WorkDir: inputs, Threads: 3})
	mustExec(t, db, "SET slice_bytes = 8000; SET batch_rows = 100;"+createPerson+"LOAD CSV 'good.csv' INTO person MODE APPEND")
	goroutines, open := runtime.NumGoroutine(), descriptors()

	statements := []string{
		"SELECT * FROM person",
		"SELECT a.name, count(*) FROM person a JOIN person b ON a.id = b.id GROUP BY 1 ORDER BY 1",
		"SELECT 1 / (id - 2500)::SMALLINT * 100000000000000000 * id FROM person",
		"LOAD CSV 'bad.csv' INTO person MODE APPEND",
		"LOAD CSV 'good.csv' INTO person MODE APPEND CHECK ONLY",
		"LOAD CSV 'good.csv' INTO person MODE MERGE",
		"LOAD CSV 'none.csv' INTO person MODE APPEND",
		"COPY person TO 'out.parquet'",
		"COMPACT TABLE person",
		"EXPLAIN ANALYZE VERIFY",
	}
	endings := []func(s *Session, statement string){
		func(s *Session, statement string) { _, _ = s.Exec(t.Context(), statement) },
		func(s *Session, statement string) { _, _ = s.Exec(t.Context(), "BEGIN;"+statement) },
		func(s *Session, statement string) {
			ctx, cancel := context.WithTimeout(t.Context(), 2*time.Millisecond) // any moment must pass
			defer cancel()
			_, _ = s.Exec(ctx, statement)
		},
		func(s *Session, statement string) {
			if rows, err := s.Query(t.Context(), statement); err == nil {
				rows.Next()
				rows.Close()
			}
		},
		func(s *Session, statement string) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			_, _ = s.Query(ctx, statement) // its rows are never read or closed
		},
	}
	var group sync.WaitGroup
	for _, statement := range statements {
		for _, end := range endings {
			group.Go(func() {
				s := db.Session()
				defer s.Close()
				end(s, statement)
			})
		}
	}
	group.Wait()

	for deadline := time.Now().Add(20 * time.Second); runtime.NumGoroutine() > goroutines; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			var stacks strings.Builder
			_ = pprof.Lookup("goroutine").WriteTo(&stacks, 1)
			t.Fatalf("there were %d goroutines, and now:\n%s", goroutines, &stacks)
		}
	}
	wantEqual(t, "open descriptors", descriptors(), open)
	wantEqual(t, "temporary files", fmt.Sprint(filesUnder(t, spills, ""), filesUnder(t, inputs, ".tmp")), "[] []")
	wantRows(t, db, "SELECT count(*) FROM person", "3000")
	wantOnlyLiveFiles(t, db, dir)
}
