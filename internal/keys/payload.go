package keys

import (
	"github.com/penstockdb/penstock/internal/mem"
	"github.com/penstockdb/penstock/internal/vec"
)

// In a set with payloads, each key carries bytes of its owner's: a row of a join, or the state of a
// group. An entry is laid out as a wide one whose bytes are the key and then the payload, and has
// the length of the key in the place of the row.

// AddPayload adds one key to the run of such a set.
func (c *Collector) AddPayload(hash uint64, key, payload []byte) {
	n := len(key) + len(payload)
	data := le.AppendUint64(mem.Grow(c.data, wideEntry+n), hash)
	data = le.AppendUint32(le.AppendUint32(data, uint32(len(key))), uint32(n))
	c.data = append(append(data, key...), payload...)
	c.sizes[shardOf(hash)] += wideEntry + n
	c.entries++
}

// AddRows adds the keys of a batch, each with the row of the same rank as its payload.
func (c *Collector) AddRows(k *Keys, payloads *vec.Rows) {
	for i, hash := range k.hashes {
		c.AddPayload(hash, k.key(i), payloads.Row(i))
	}
}

// Bytes returns the size of the run so far.
func (c *Collector) Bytes() int64 { return int64(len(c.data)) }

// Rows returns the rows of the batch that have a key.
func (k *Keys) Rows() []int32 { return k.rows }

// Spread gives every row of the batch a hash, to shard it by, and drops the keys' bytes. The rows
// that had no key are spread evenly.
func (k *Keys) Spread(rows int) {
	keys := len(k.rows)
	k.hashes = vec.Resize(k.hashes, rows)
	for row := rows - 1; row >= 0; row-- {
		if keys > 0 && int(k.rows[keys-1]) == row {
			keys--
			k.hashes[row] = k.hashes[keys]
		} else {
			k.spread++
			k.hashes[row] = k.spread * multiplier
		}
	}
	k.allRows(rows)
	k.ends = k.ends[:0]
}

// Append puts a sealed run, or nil, after the others. Calls must not overlap.
func (s *Set) Append(r *Run) {
	if r != nil {
		r.origin = Position{Slice: len(s.runs)}
		s.Add(r)
	}
}

// Entries is some entries of a set with payloads, and one worker's buffer for reading them.
type Entries struct {
	Hashes         []uint64
	Keys, Payloads [][]byte

	scratch []byte
}

// Size returns the memory that e takes.
func (e *Entries) Size() int64 { return int64(cap(e.scratch) + 56*cap(e.Hashes)) }

// Each shows visit the entries of a band, a bounded number at a time, in the order that they were
// added. visit may change the slices in e.
func (s *Set) Each(band Band, e *Entries, visit func() error) error {
	const most, mostBytes = 2048, 1 << 20
	size := 0
	reset := func() { e.Hashes, e.Keys, e.Payloads, size = e.Hashes[:0], e.Keys[:0], e.Payloads[:0], 0 }
	reset()
	for i, r := range s.runs {
		data, err := r.read(band.Share(), &e.scratch)
		for err == nil {
			if len(data) > 0 {
				hash, split, both, rest := nextEntry(data, true)
				if data = rest; band.Has(hash) {
					e.Hashes, e.Keys, e.Payloads = append(e.Hashes, hash), append(e.Keys, both[:split]), append(e.Payloads, both[split:])
					size += len(both)
				}
			}
			// What lies in the scratch buffer must be shown before the next run is read over it.
			lapsing := len(data) == 0 && (r.block.Spilled() || i == len(s.runs)-1)
			if len(e.Hashes) == most || size >= mostBytes || lapsing && len(e.Hashes) > 0 {
				err = visit()
				reset()
			}
			if len(data) == 0 {
				break
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
