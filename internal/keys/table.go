package keys

import (
	"bytes"

	"github.com/penstockdb/penstock/internal/vec"
)

// table counts distinct keys by open addressing. It is at most half full.
type table struct {
	wide   bool
	size   uint64 // slots, apart from the last, which is kept for the narrow key that hashes to 0
	used   uint64
	hashes []uint64 // 0 in an empty slot
	counts []uint32
	starts []int // wide keys: where arena has the key's length and bytes
	arena  []byte
}

func tableBytes(keys int64, wide bool) int64 {
	if wide {
		return 2 * keys * (8 + 4 + 8)
	}
	return 2 * keys * (8 + 4)
}

func (t *table) reset(keys int64, wide bool) {
	t.wide, t.size, t.used, t.arena = wide, 2*uint64(keys)+2, 0, t.arena[:0]
	t.hashes, t.counts = vec.Resize(t.hashes[:0], int(t.size)+1), vec.Resize(t.counts[:0], int(t.size)+1)
	clear(t.hashes)
	clear(t.counts)
	if wide {
		t.starts = vec.Resize(t.starts[:0], int(t.size))
	}
}

// home uses the low half of the hash; the shard and the pass use the high half. The multiplication
// parts the keys that differ only in their last bits.
func home(hash, size uint64) uint64 { return uint64(uint32(hash)*(multiplier>>32)) * size >> 32 }

// find returns the slot that has the key, or else the empty one where it belongs.
func (t *table) find(hash uint64, key []byte) uint64 {
	if hash == 0 {
		return t.size
	}
	for at := home(hash, t.size); ; {
		if h := t.hashes[at]; h == 0 || h == hash && (!t.wide || bytes.Equal(t.key(at), key)) {
			return at
		}
		if at++; at == t.size {
			at = 0
		}
	}
}

func (t *table) key(at uint64) []byte {
	if !t.wide {
		return nil
	}
	return t.keyFrom(t.starts[at])
}

func (t *table) keyFrom(start int) []byte { return t.arena[start+4:][:le.Uint32(t.arena[start:])] }

func (t *table) full() bool { return 2*t.used >= t.size }

// add counts a key once more, and returns its count. The table must not be full.
func (t *table) add(hash uint64, key []byte) uint32 {
	at := t.find(hash, key)
	if t.counts[at] == 0 {
		t.put(at, hash, key)
	}
	t.counts[at] = max(t.counts[at], t.counts[at]+1) // it stops at the top
	return t.counts[at]
}

// put fills the empty slot that find gave.
func (t *table) put(at, hash uint64, key []byte) {
	t.hashes[at] = hash
	if t.used++; t.wide {
		t.starts[at] = len(t.arena)
		t.arena = append(le.AppendUint32(t.arena, uint32(len(key))), key...)
	}
}

// grow doubles the table.
func (t *table) grow() {
	old := *t
	*t = table{}
	t.reset(int64(old.size), old.wide)
	t.used, t.arena = old.used, old.arena
	for from, count := range old.counts {
		if count > 0 {
			at := t.find(old.hashes[from], old.key(uint64(from)))
			if t.hashes[at], t.counts[at] = old.hashes[from], count; t.wide {
				t.starts[at] = old.starts[from]
			}
		}
	}
}
