package penstock

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/penstockdb/penstock/internal/vfs/faultfs"
)

// state is the rows of t and how many files each partition has, which is what a compaction changes.
func (s *site) state() string {
	s.Helper()
	db := s.start()
	state := sortedIDs(rowsOf(s, db, selectIDs))
	for _, row := range rowsOf(s, db, "SHOW PARTITIONS FROM t") {
		cells := strings.Split(row, "|")
		state += fmt.Sprintf("; %s in %s", cells[0], cells[2])
	}
	return state
}

// litter leaves work of each kind for a vacuum: inputs that a compaction could not delete, and
// the outputs of one that died before its commit.
func (s *site) litter() {
	mustExec(s, s.start().failing(callLike(`^remove .*\.parquet$`)), "COMPACT PARTITION t (p = 0)")
	_ = wantFailure(s, s.start().failing(callAfter(`^sync .*/p=1/.*\.parquet`, "")), CodeIO, "COMPACT PARTITION t (p = 1)")
}

// upkeepSweep is one statement on a prepared site, and the states that it may leave.
type upkeepSweep struct {
	*site
	statement     string
	before, after string
	between       string // an external table commits a partition at a time

	examined map[string]string // the state of each disk, by its likeness
}

// likeness is the same for disks that differ only in times, checksums and the ids of new files.
// Most faults leave a disk like an earlier one.
func (u *upkeepSweep) likeness(s *site) string {
	var all []string
	old := strings.Join(u.disk.Files(), " ")
	for _, file := range s.disk.Files() {
		content := s.text(file)
		if !strings.Contains(file, ".json") {
			content = fmt.Sprint(len(content))
		}
		words := strings.FieldsFunc(file+" "+content, func(r rune) bool { return r == '"' || r == '/' || r == '-' || r == ' ' || r == '.' })
		for i, word := range words {
			isID, isTime := len(word) == 16 && !strings.Contains(old, word), len(word) > 2 && word[2] == 'T' || word[len(word)-1] == 'Z'
			if isID || isTime || i > 1 && words[i-2] == "checksum" {
				words[i] = ""
			}
		}
		all = append(all, strings.Join(words, " "))
	}
	slices.Sort(all)
	return strings.Join(all, "\n")
}

// examine returns the state of a disk, and demands that a VACUUM keeps it and leaves no orphan.
func (u *upkeepSweep) examine(s *site, where string) string {
	likeness := u.likeness(s)
	state, known := u.examined[likeness]
	if known {
		return state
	}
	state = s.state()
	s.wantClean(where)
	wantEqual(s, where+" and a VACUUM", s.state(), state)
	if s.keeping == withHistory {
		wantRows(s, s.start(), selectAt(4), "2", "4", "1", "3")
	}
	u.examined[likeness] = state
	return state
}

// fault runs the statement with a fault armed, and reports whether it reached the fault.
func (u *upkeepSweep) fault(where string, seed uint64, arm func(*faultfs.FS)) (tripped bool) {
	s := u.on(u.disk.Crash(nil))
	db := s.start()
	arm(db.fs.FS)
	_, err := db.Exec(s.Context(), u.statement)
	code, tripped := CodeOf(err), db.fs.Tripped()
	if err != nil && (code != CodeIO && code != CodeCommitUnknown || !tripped) {
		s.Fatalf("%s: got %s error %v", where, code, err)
	}
	for _, view := range []struct {
		name string
		*site
	}{
		{"after a power cut", s.on(s.disk.Crash(nil))},
		{"after a power cut that keeps some unsynced names", s.on(s.disk.Crash(rand.New(rand.NewPCG(seed, 0))))},
		{"after the process has died", s},
	} {
		where := where + ", " + view.name
		state := u.examine(view.site, where)
		committed := state == u.after && (err == nil || code == CodeCommitUnknown)
		if !committed && (err == nil || state != u.before && state != u.between) {
			s.Fatalf("%s: the statement returned %v, and t holds %s", where, err, state)
		}
	}
	return tripped
}

func TestUpkeepIsAllOrNothingAtEveryFault(t *testing.T) {
	for _, k := range keepings {
		for _, c := range []struct{ name, statement, after string }{
			{"load", "", "1 2 3 4 5 6; p=0 in 3; p=1 in 3"},
			{"drop", dropEven, "1 3; p=1 in 2"},
			{"compact", compactT, "1 2 3 4; p=0 in 1; p=1 in 1"},
			{"vacuum", "VACUUM", "1 2 3 4; p=0 in 1; p=1 in 2"},
		} {
			if k.external() && (c.name == "load" || c.name == "drop") {
				continue // only its own program writes its rows
			}
			t.Run(string(k)+"/"+c.name, func(t *testing.T) {
				t.Parallel()
				u := &upkeepSweep{site: newSite(t, k, []int{1, 2}, []int{3, 4}), statement: c.statement, after: c.after, examined: map[string]string{}}
				switch {
				case c.name == "load":
					u.statement = u.load(5, 6)
				case c.name == "vacuum":
					u.litter()
					for _, folder := range []string{siteDB + "/tables/t/p=1", siteLake + "/p=1"} {
						_ = u.disk.SyncDir(folder) // only one is there
					}
					if len(rowsOf(t, u.on(u.disk.Crash(nil)).start(), "VACUUM DRY RUN")) == 0 {
						t.Fatal("there is nothing to vacuum")
					}
				case k.external():
					u.between = "1 2 3 4; p=0 in 1; p=1 in 2"
				}
				u.before = u.state()
				n := 0
				for ; u.fault(fmt.Sprint("failing from call ", n), uint64(n), func(f *faultfs.FS) { f.FailFrom(n) }); n++ {
					u.fault(fmt.Sprint("failing only call ", n), ^uint64(n), func(f *faultfs.FS) { f.FailOnly(n) })
				}
				if n < 20 {
					t.Errorf("the statement made only %d calls", n)
				}
			})
		}
	}
}
