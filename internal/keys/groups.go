package keys

import (
	"github.com/zeebo/xxh3"

	"github.com/penstockdb/penstock/internal/vec"
)

// GroupLayout is the columns that rows are grouped by. There, unlike in a key, NULL equals NULL.
type GroupLayout struct {
	Layout
	Nulls bool // a column may have one
}

// Wide reports whether a key carries its bytes, which are then a row as package vec encodes it.
func (l GroupLayout) Wide() bool { return l.wide() || l.Nulls }

// EncodeGroups makes k the key of every row of b.
func (k *Keys) EncodeGroups(b *vec.Batch, columns []int, layout GroupLayout) {
	if !layout.Wide() {
		k.Encode(b, columns, layout.Layout)
		return
	}
	k.picked.Pick(b, columns)
	k.scratch, k.floats = vec.Resize(k.scratch, len(columns)), vec.Resize(k.floats, len(columns))
	for i, v := range k.picked.Columns {
		if v.Type.IsFloat() { // so that the zeros have one spelling, and so have the NaNs
			plain := &k.floats[i]
			plain.Type = v.Type
			plain.Reset(v.Len)
			plain.InheritNulls(v)
			plain.SetOrdinals(v.Ordinals(&k.scratch[i]))
			k.picked.Columns[i] = plain
		}
	}
	k.allRows(b.Rows)
	k.hashes = vec.Resize(k.hashes, b.Rows)
	k.encoded.Encode(k.picked.Columns, k.rows)
	k.bytes, k.ends = k.encoded.Data, k.encoded.Ends
	for i := range k.hashes {
		k.hashes[i] = xxh3.Hash(k.encoded.Row(i)) | 1
	}
}

// Groups numbers distinct keys from 0, in the order that they first come.
type Groups struct {
	table  table // whose count is the number plus 1
	hashes []uint64
	starts []int // of wide keys in the table's arena

	ordinals []int64
	rows     [][]byte
}

// Reset empties g, with room for so many keys.
func (g *Groups) Reset(keys int, wide bool) {
	g.table.reset(int64(max(keys, 8)), wide)
	g.hashes, g.starts = g.hashes[:0], g.starts[:0]
}

// Len returns how many there are.
func (g *Groups) Len() int { return len(g.hashes) }

// Size returns the memory that the groups take, without what earlier ones left allocated.
func (g *Groups) Size() int64 {
	return tableBytes(int64(g.table.size/2), g.table.wide) + int64(len(g.table.arena)+16*len(g.hashes))
}

// Add returns the number of a key, which is Len if it is new.
func (g *Groups) Add(hash uint64, key []byte) int32 {
	t := &g.table
	at := t.find(hash, key)
	if t.counts[at] != 0 {
		return int32(t.counts[at] - 1)
	}
	if g.hashes = append(g.hashes, hash); t.wide {
		g.starts = append(g.starts, len(t.arena))
	}
	t.put(at, hash, key)
	if t.counts[at] = uint32(len(g.hashes)); t.full() {
		t.grow()
	}
	return int32(len(g.hashes) - 1)
}

// AddAll returns numbers as the number of each of k's keys.
func (g *Groups) AddAll(k *Keys, numbers []int32) []int32 {
	numbers = vec.Resize(numbers, len(k.hashes))
	for i, hash := range k.hashes {
		// Most narrow keys are known, and sit in their home slot.
		if t, at := &g.table, home(hash, g.table.size); !t.wide && t.hashes[at] == hash && hash != 0 {
			numbers[i] = int32(t.counts[at] - 1)
		} else {
			numbers[i] = g.Add(hash, k.key(i))
		}
	}
	return numbers
}

// Key returns the key of a group. A narrow one has no bytes.
func (g *Groups) Key(group int32) (hash uint64, key []byte) {
	if g.table.wide {
		key = g.table.keyFrom(g.starts[group])
	}
	return g.hashes[group], key
}

// Decode fills a vector for each column with the keys of some groups, which EncodeGroups made.
func (g *Groups) Decode(columns []*vec.Vector, groups []int32) {
	if g.table.wide {
		g.rows = vec.Resize(g.rows, len(groups))
		for i, group := range groups {
			_, g.rows[i] = g.Key(group)
		}
		for _, v := range columns {
			v.Take(g.rows)
		}
		return
	}
	g.ordinals = vec.Resize(g.ordinals, len(groups))
	for i, group := range groups {
		g.ordinals[i] = int64(unmix(g.hashes[group]))
	}
	for _, v := range columns {
		v.Reset(len(groups))
		v.SetOrdinals(g.ordinals)
	}
}

// Band is the hashes whose top 16 bits lie in a range. A share too large for memory is taken band by band.
type Band struct{ from, to int }

func bandOf(hash uint64) int { return int(hash >> 48) }

// Band returns all the hashes of the share.
func (s Share) Band() Band { return Band{s.from << 8, s.to << 8} }

// Share returns the shards that the band lies in.
func (b Band) Share() Share { return Share{b.from >> 8, (b.to + 255) >> 8} }

// Has reports whether a hash lies in the band.
func (b Band) Has(hash uint64) bool { return b.from <= bandOf(hash) && bandOf(hash) < b.to }

// Halves splits the band, if it can be.
func (b Band) Halves() (low, high Band, ok bool) {
	middle := (b.from + b.to) / 2
	return Band{b.from, middle}, Band{middle, b.to}, middle > b.from
}

// Ordered returns the groups, which all lie in a band, by the top of their hash and then by their
// number. So their order is the same wherever the bands were cut.
func (g *Groups) Ordered(b Band, order []int32) []int32 {
	next := make([]int32, b.to-b.from+1)
	for _, hash := range g.hashes {
		next[bandOf(hash)-b.from+1]++
	}
	for i := range b.to - b.from {
		next[i+1] += next[i]
	}
	order = vec.Resize(order, len(g.hashes))
	for group, hash := range g.hashes {
		at := &next[bandOf(hash)-b.from]
		order[*at] = int32(group)
		*at++
	}
	return order
}
