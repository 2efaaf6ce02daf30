package penstock

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/penstockdb/penstock/internal/vfs/faultfs"
)

const loadOld = createPerson + "LOAD CSV 'old.csv' INTO person MODE APPEND;"

const loadKnows = loadOld + "CREATE EDGE TABLE knows (FROM person TO person); LOAD CSV 'knows.csv' INTO knows MODE APPEND;"

var sweptInputs = files{"old.csv": people(1, 2), "new.csv": people(3, 5), "all.csv": people(1, 7), "knows.csv": "1,2\n2,1\n"}

// swept are the writes that must happen whole or not at all. A new kind of write needs only a row
// here: the states before and after it come from a run without faults.
var swept = []struct{ name, setup, statement string }{
	{"first write", "", createPerson},
	{"first load", createPerson, "LOAD CSV 'new.csv' INTO person MODE APPEND"},
	{"append", loadOld, "LOAD CSV 'new.csv' INTO person MODE APPEND"},
	{"overwrite", loadOld, "LOAD CSV 'new.csv' INTO person MODE OVERWRITE"},
	{"append edges", loadKnows, "LOAD CSV 'knows.csv' INTO knows MODE APPEND"},
	{"overwrite a parent", loadKnows, "LOAD CSV 'all.csv' INTO person MODE OVERWRITE"},
	{"drop", loadOld, "DROP TABLE person"},
	{"transaction", loadOld, `BEGIN; LOAD CSV 'all.csv' INTO person MODE OVERWRITE;
		CREATE EDGE TABLE knows (FROM person TO person); LOAD CSV 'knows.csv' INTO knows MODE APPEND; COMMIT`},
}

// sweep is one write, and the two states that it may leave.
type sweep struct {
	inputs, statement string
	prepared          *faultfs.FS
	before, after     string
}

// open cuts even these few rows into several slices and files. One worker makes the calls the same in each run.
func (s *sweep) open(t *testing.T, fsys *faultfs.FS) *DB {
	t.Helper()
	db := openOn(t, fsys, "/data/db", Options{WorkDir: s.inputs, Threads: 1})
	mustExec(t, db, "SET slice_bytes = 32; SET target_file_bytes = 1")
	return db
}

// fault runs the write with a fault armed, and reports whether the write reached it.
func (s *sweep) fault(t *testing.T, where string, seed uint64, arm func(*faultfs.FS)) (tripped bool) {
	fsys := s.prepared.Crash(nil)
	db := s.open(t, fsys)
	arm(fsys)
	_, err := db.Exec(t.Context(), s.statement)
	fsys.Before(nil)
	if code := CodeOf(err); err != nil && (code != CodeIO && code != CodeCommitUnknown || !fsys.Tripped()) {
		t.Fatalf("%s: got %s error %v", where, code, err)
	}
	for i, view := range []struct {
		name string
		db   *DB
	}{
		{"after a power cut", s.open(t, fsys.Crash(nil))},
		{"after a power cut that keeps some unsynced names", s.open(t, fsys.Crash(rand.New(rand.NewPCG(seed, 0))))},
		{"in the same process", db},
	} {
		switch state := dump(t, view.db); {
		case state == s.after && (err == nil || CodeOf(err) == CodeCommitUnknown):
		case state == s.before && err != nil:
			if seed%3 == uint64(i) { // the views take turns, since a second try costs more than all else
				mustExec(t, view.db, s.statement)
				wantEqual(t, where+": the second try "+view.name, dump(t, view.db), s.after)
			}
		default:
			t.Fatalf("%s: the write returned %v, and %s the database holds\n%s", where, err, view.name, state)
		}
	}
	return fsys.Tripped()
}

func TestWriteIsAllOrNothingAtEveryFault(t *testing.T) {
	inputs := sweptInputs.write(t)
	for _, c := range swept {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			s := &sweep{inputs: inputs, statement: c.statement, prepared: faultfs.New()}
			db := s.open(t, s.prepared)
			mustExec(t, db, c.setup)
			s.before = dump(t, db)
			db = s.open(t, s.prepared.Crash(nil))
			mustExec(t, db, c.statement)
			if s.after = dump(t, db); s.after == s.before {
				t.Fatal("the write changes nothing that dump shows")
			}
			n := 0
			for ; s.fault(t, fmt.Sprint("failing from call ", n), uint64(n), func(f *faultfs.FS) { f.FailFrom(n) }); n++ {
				s.fault(t, fmt.Sprint("failing only call ", n), ^uint64(n), func(f *faultfs.FS) { f.FailOnly(n) })
			}
			if n < 10 {
				t.Errorf("the write made only %d calls, too few to commit", n)
			}
		})
	}
}

func TestFailedLoadDeletesWhatItStaged(t *testing.T) {
	s := &sweep{inputs: sweptInputs.write(t)}
	for n, tripped := 0, true; tripped; n++ {
		fsys := faultfs.New()
		db := s.open(t, fsys)
		mustExec(t, db, loadOld)
		parquet := func() int { return strings.Count(strings.Join(fsys.Files(), "\n"), ".parquet") }
		before := parquet()
		fsys.FailOnly(n)
		_, err := db.Exec(t.Context(), "LOAD CSV 'new.csv' INTO person MODE APPEND")
		if tripped = fsys.Tripped(); CodeOf(err) == CodeIO && parquet() != before {
			t.Errorf("failing call %d: %v left %q", n, err, fsys.Files())
		}
	}
}

func TestFailedReadIsAnErrorAndNeverFewerRows(t *testing.T) {
	s := &sweep{inputs: sweptInputs.write(t), prepared: faultfs.New()}
	db := s.open(t, s.prepared)
	mustExec(t, db, createPerson+"LOAD CSV 'all.csv' INTO person MODE APPEND")
	want := rowsOf(t, db, "SELECT * FROM person")
	for n, tripped := 0, true; tripped; n++ {
		fsys := s.prepared.Crash(nil)
		db := s.open(t, fsys)
		fsys.FailOnly(n)
		got, err := tryRows(t.Context(), db, "SELECT * FROM person")
		if tripped = fsys.Tripped(); err == nil {
			wantEqual(t, fmt.Sprint("rows with a fault at call ", n), got, want)
		} else if CodeOf(err) != CodeIO || !tripped {
			t.Errorf("failing call %d: got %s error %v", n, CodeOf(err), err)
		}
	}
}
