package keys

import (
	"errors"

	"github.com/penstockdb/penstock/internal/types"
	"github.com/penstockdb/penstock/internal/vec"
)

// Offence is an entry that breaks a rule. It is lent for the length of a call.
type Offence struct {
	At    Position
	First Position // of a repeated key: its first holder
	Count int64    // of a scarce key: how often it was found

	layout Layout
	hash   uint64
	bytes  []byte
}

// Key returns the entry's values.
func (o *Offence) Key() []types.Value { return o.layout.decode(o.hash, o.bytes) }

// Judge judges shares of sets. It belongs to one worker.
//
// If a share's distinct keys outgrow the budget, it is judged in several passes that each take a
// part of the hashes. The offences are the same, and only their order differs.
type Judge struct {
	Budget  int64
	Reserve func(bytes int64) error // raises the worker's memory to that much

	table        table
	words        words
	hashes       []uint64
	quick        int64    // the bytes of those two
	firsts       []holder // by slot of the table
	scratch      []byte
	pass, passes uint64
}

// holder is an entry, by the rank of its run in the set.
type holder struct{ run, row uint32 }

var errOverBudget = errors.New("keys: the table outgrew its budget")

// Repeated reports each entry whose key has already come most times. The entries of some rows,
// which may be nil, do not count.
func (j *Judge) Repeated(s *Set, without *Rows, share Share, most int64, report func(*Offence)) error {
	if clean, err := j.noneRepeats(s, share); clean || err != nil {
		return err
	}
	return j.inPasses(0, 1, func() error {
		top, err := j.count(s, without, share)
		if err != nil || top <= most {
			return err
		}
		// Only now that there is an offence is it worth noting who holds each key.
		t := &j.table
		if err := j.reserve(tableBytes(int64(t.size/2), t.wide) + int64(cap(t.arena)+8*len(t.counts))); err != nil {
			return err
		}
		j.firsts = vec.Resize(j.firsts[:0], len(t.counts))
		clear(t.counts)
		o, run := &Offence{layout: s.Layout}, 0
		return s.walk(share, without, &j.scratch, func(r *Run, row int, hash uint64, key []byte) {
			if !j.inPass(hash) {
				return
			}
			for s.runs[run] != r {
				run++
			}
			slot := t.find(hash, key)
			if t.counts[slot] == 0 {
				j.firsts[slot] = holder{uint32(run), uint32(row)}
			}
			if int64(t.counts[slot]) < most {
				t.counts[slot]++
				return
			}
			first := j.firsts[slot]
			o.At, o.First, o.hash, o.bytes = r.at(row), s.runs[first.run].at(int(first.row)), hash, key
			report(o)
		})
	})
}

// Scarce reports each entry of wanted whose key comes fewer than least times in s. It leaves out of
// wanted the entries of some rows, which may be nil.
func (j *Judge) Scarce(wanted *Set, without *Rows, s *Set, share Share, least int64, report func(*Offence)) error {
	if wanted.Len() == 0 {
		return nil
	}
	if least == 1 {
		if clean, err := j.noneMissing(wanted, s, share); clean || err != nil {
			return err
		}
	}
	return j.inPasses(0, 1, func() error {
		if _, err := j.count(s, nil, share); err != nil {
			return err
		}
		o := &Offence{layout: wanted.Layout}
		return wanted.walk(share, without, &j.scratch, func(r *Run, row int, hash uint64, key []byte) {
			if !j.inPass(hash) {
				return
			}
			if count := int64(j.table.counts[j.table.find(hash, key)]); count < least {
				o.At, o.Count, o.hash, o.bytes = r.at(row), count, hash, key
				report(o)
			}
		})
	})
}

func (r *Run) at(row int) Position { return Position{r.origin.New, r.origin.Slice, row} }

func (j *Judge) inPass(hash uint64) bool { return hash>>32&(j.passes-1) == j.pass }

// inPasses halves a pass that outgrows the budget, which it does before it has reported anything.
func (j *Judge) inPasses(pass, passes uint64, judge func() error) error {
	j.pass, j.passes = pass, passes
	if err := judge(); !errors.Is(err, errOverBudget) {
		return err
	}
	if err := j.inPasses(pass, 2*passes, judge); err != nil {
		return err
	}
	return j.inPasses(pass+passes, 2*passes, judge)
}

// count fills the table, and returns how often the commonest key comes.
func (j *Judge) count(s *Set, without *Rows, share Share) (_ int64, failure error) {
	t, wide := &j.table, s.Layout.wide()
	keys := min(s.Count(share), j.Budget/tableBytes(4, wide))
	if err := j.reserve(tableBytes(keys, wide)); err != nil {
		return 0, err
	}
	t.reset(keys, wide)
	arena, top := 0, uint32(0) // arena is the capacity that was paid for
	err := s.walk(share, without, &j.scratch, func(_ *Run, _ int, hash uint64, key []byte) {
		if failure != nil || !j.inPass(hash) {
			return
		}
		if t.full() || len(t.arena) > arena {
			if arena, failure = cap(t.arena), j.makeRoom(); failure != nil {
				return
			}
		}
		top = max(top, t.add(hash, key))
	})
	if failure != nil {
		return 0, failure
	}
	return int64(top), err
}

func (j *Judge) makeRoom() error {
	const fewKeys, mostPasses = 16, 1 << 16 // past these, further passes would not shrink the table
	t := &j.table
	keys := int64(t.size / 2)
	if t.full() {
		keys *= 3 // the old table and the new
	}
	table := tableBytes(keys, t.wide)
	if table+int64(len(t.arena)) > j.Budget && t.used > fewKeys && j.passes < mostPasses {
		return errOverBudget
	}
	if err := j.reserve(table + int64(cap(t.arena))); err != nil {
		return err
	}
	if t.full() {
		t.grow()
	}
	return nil
}
