package keys

import "github.com/penstockdb/penstock/internal/vec"

// RowIndex finds the payloads of a key, in the order that they were added. Different shares may be
// built in parallel, and once sealed it may be probed by many workers.
type RowIndex struct{ tables [Shards]rowTable }

type rowTable struct {
	groups Groups
	owners []int32 // until sealed: the group of each row
	firsts []int32 // once sealed: the first row of each group; empty if each group has one
	ends   []int   // of each row in data, after a leading 0
	data   []byte
}

// RowIndexBytes returns about the memory that an index of a set with payloads takes.
func RowIndexBytes(s *Set) int64 {
	const perShard = 1 << 9
	return Shards*perShard + tableBytes(s.entries, s.Layout.wide()) + s.bytes + 16*s.entries
}

// Reset empties a share, with room for so many rows.
func (x *RowIndex) Reset(share Share, layout Layout, rows int64) {
	each := int(rows) / (share.to - share.from)
	each += each / 8
	for i := range x.tables[share.from:share.to] {
		t := &x.tables[share.from+i]
		*t = rowTable{owners: make([]int32, 0, each), ends: make([]int, 1, each+1)}
		t.groups.Reset(each, layout.wide())
	}
}

// Add adds entries of the share, and returns about the memory that they take.
func (x *RowIndex) Add(e *Entries) (size int64) {
	for i, hash := range e.Hashes {
		t := &x.tables[shardOf(hash)]
		t.owners = append(t.owners, t.groups.Add(hash, e.Keys[i]))
		t.data = append(t.data, e.Payloads[i]...)
		t.ends = append(t.ends, len(t.data))
		size += int64(96 + len(e.Keys[i]) + 2*len(e.Payloads[i]))
	}
	return size
}

// Seal puts the rows of each key side by side.
func (x *RowIndex) Seal(share Share) {
	for i := range x.tables[share.from:share.to] {
		t := &x.tables[share.from+i]
		if t.groups.Len() < len(t.owners) {
			t.gather()
		}
		t.owners, t.groups.hashes, t.groups.starts = nil, nil, nil
	}
}

func (t *rowTable) gather() {
	next := make([]int32, t.groups.Len()+2)
	for _, group := range t.owners {
		next[group+2]++
	}
	for i := 1; i < len(next); i++ {
		next[i] += next[i-1]
	}
	order := make([]int32, len(t.owners))
	for row, group := range t.owners {
		order[next[group+1]] = int32(row)
		next[group+1]++
	}
	data, ends := make([]byte, 0, len(t.data)), make([]int, 1, len(t.ends))
	for _, row := range order {
		data = append(data, t.data[t.ends[row]:t.ends[row+1]]...)
		ends = append(ends, len(data))
	}
	t.firsts, t.data, t.ends = next[:len(next)-1], data, ends
}

// Match is the rows that have one key.
type Match struct {
	From, To int32
	shard    uint8
}

// Find returns matches as the match of each of a batch's rows, whose keys are k.
func (x *RowIndex) Find(k *Keys, rows int, matches []Match) []Match {
	matches = vec.Resize(matches, rows)
	clear(matches)
	// Touching every home slot first, with no branch, lets the cache misses overlap.
	for _, hash := range k.hashes {
		if t := &x.tables[shardOf(hash)].groups.table; t.size > 0 {
			k.touched += t.hashes[home(hash, t.size)]
		}
	}
	for i, hash := range k.hashes {
		t := &x.tables[shardOf(hash)]
		if t.groups.table.size == 0 {
			continue
		}
		at := t.groups.table.find(hash, k.key(i))
		if t.groups.table.hashes[at] != hash {
			continue
		}
		switch after := int32(t.groups.table.counts[at]); {
		case after == 0:
		case t.firsts == nil:
			matches[k.rows[i]] = Match{after - 1, after, uint8(shardOf(hash))}
		default:
			matches[k.rows[i]] = Match{t.firsts[after-1], t.firsts[after], uint8(shardOf(hash))}
		}
	}
	return matches
}

// Payload returns that of one row of a match.
func (x *RowIndex) Payload(m Match, row int32) []byte {
	t := &x.tables[m.shard]
	if len(t.data) == 0 {
		return []byte{}
	}
	return t.data[t.ends[row]:t.ends[row+1]]
}
