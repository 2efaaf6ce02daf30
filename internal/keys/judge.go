package keys

import (
	"bytes"
	"errors"

	"github.com/penstockdb/penstock/internal/types"
)

// Offence is the first key, by position, that breaks a rule.
type Offence struct {
	At    Position
	Key   []types.Value
	First Position // of a repeated key: its first holder
	Count int64    // of a scarce key: how often it was found

	hash  uint64
	bytes []byte
}

// Judge judges shares of sets. It belongs to one worker.
//
// If a share's distinct keys outgrow the budget, it is judged in several passes that each take a
// part of the hashes. The verdict is the same.
type Judge struct {
	Budget  int64
	Reserve func(bytes int64) error // raises the worker's memory to that much

	table        table
	scratch      []byte
	pass, passes uint64
}

var errOverBudget = errors.New("keys: the table outgrew its budget")

// Repeated finds the first entry whose key has already come most times.
func (j *Judge) Repeated(s *Set, share Share, most int64) (*Offence, error) {
	o, err := j.inPasses(func() (*Offence, error) { return j.count(s, share, most) })
	if o == nil || err != nil {
		return nil, err
	}
	o.Key = s.Layout.decode(o.hash, o.bytes)
	first, err := j.first(s, share, func(hash uint64, key []byte) bool { return hash == o.hash && bytes.Equal(key, o.bytes) })
	if err != nil {
		return nil, err
	}
	o.First = first.At
	return o, nil
}

// Scarce finds the first entry of wanted whose key comes fewer than least times in s.
func (j *Judge) Scarce(wanted, s *Set, share Share, least int64) (*Offence, error) {
	if wanted.Len() == 0 {
		return nil, nil
	}
	return j.inPasses(func() (*Offence, error) {
		if _, err := j.count(s, share, 1<<32); err != nil {
			return nil, err
		}
		count := func(hash uint64, key []byte) int64 { return int64(j.table.counts[j.table.find(hash, key)]) }
		o, err := j.first(wanted, share, func(hash uint64, key []byte) bool { return j.inPass(hash) && count(hash, key) < least })
		if o != nil {
			o.Key, o.Count = wanted.Layout.decode(o.hash, o.bytes), count(o.hash, o.bytes)
		}
		return o, err
	})
}

func (j *Judge) inPass(hash uint64) bool { return hash>>32&(j.passes-1) == j.pass }

func (j *Judge) inPasses(judge func() (*Offence, error)) (first *Offence, _ error) {
	for j.pass, j.passes = 0, 1; j.pass < j.passes; {
		switch o, err := judge(); {
		case errors.Is(err, errOverBudget):
			j.pass, j.passes = 0, 2*j.passes
		case err != nil:
			return nil, err
		default:
			if j.pass++; o != nil && (first == nil || o.At.Compare(first.At) < 0) {
				first = o
			}
		}
	}
	return first, nil
}

// count fills the table, up to the first run in which a key comes more than most times.
func (j *Judge) count(s *Set, share Share, most int64) (_ *Offence, failure error) {
	t, wide := &j.table, s.Layout.wide()
	keys := min(s.Count(share), j.Budget/tableBytes(4, wide))
	if err := j.Reserve(tableBytes(keys, wide)); err != nil {
		return nil, err
	}
	t.reset(keys, wide)
	arena := 0 // the capacity that was paid for
	o, err := j.first(s, share, func(hash uint64, key []byte) bool {
		if failure != nil || !j.inPass(hash) {
			return false
		}
		if t.full() || len(t.arena) > arena {
			if arena, failure = cap(t.arena), j.makeRoom(); failure != nil {
				return false
			}
		}
		return int64(t.add(hash, key)) > most
	})
	if failure != nil {
		return nil, failure
	}
	return o, err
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
	if err := j.Reserve(table + int64(cap(t.arena))); err != nil {
		return err
	}
	if t.full() {
		t.grow()
	}
	return nil
}

// first shows offends the entries of a share, those of each key in order of position, and returns
// the least that it accepts.
func (j *Judge) first(s *Set, share Share, offends func(hash uint64, key []byte) bool) (o *Offence, _ error) {
	wide := s.Layout.wide()
	for _, r := range s.runs {
		data, err := r.read(share, &j.scratch)
		if err != nil {
			return nil, err
		}
		for len(data) > 0 {
			hash, row, key, rest := nextEntry(data, wide)
			if data = rest; offends(hash, key) && (o == nil || row < o.At.Row) {
				o = &Offence{At: Position{r.origin.New, r.origin.Slice, row}, hash: hash, bytes: bytes.Clone(key)}
			}
		}
		if o != nil {
			break
		}
	}
	return o, nil
}
