package keys

import (
	"cmp"
	"slices"
	"sync"

	"github.com/penstockdb/penstock/internal/mem"
	"github.com/penstockdb/penstock/internal/spill"
	"github.com/penstockdb/penstock/internal/types"
)

// Shards is fixed, so that nothing depends on workers or memory. A hash's top byte names its shard.
const Shards = 256

func shardOf(hash uint64) int { return int(hash >> 56) }

// Position is where a key came from. Stored rows come before new ones.
type Position struct {
	New        bool
	Slice, Row int
}

// Compare orders positions.
func (p Position) Compare(o Position) int {
	return cmp.Or(types.Compare(types.BoolValue(p.New), types.BoolValue(o.New)), cmp.Compare(p.Slice, o.Slice), cmp.Compare(p.Row, o.Row))
}

// Set is keys with their positions, repeats included, grouped by shard.
type Set struct {
	Layout   Layout
	Payloads bool

	store   spill.Store
	mu      sync.Mutex
	runs    []*Run
	entries int64
	bytes   int64
}

func (s *Set) longEntries() bool { return s.Payloads || s.Layout.wide() }

// Run is the keys of one slice. An entry is the hash, the row and, for a wide key, the length and
// the bytes. Within a shard, entries are in row order.
type Run struct {
	origin  Position
	block   spill.Block
	offsets [Shards + 1]int
	words   [Shards + 1]uint32 // as offsets, but of the narrow entries that follow one of another word
	entries int64
}

const (
	narrowEntry = 12
	wideEntry   = 16 // before the bytes
)

// nextEntry decodes the entry at the front of data.
func nextEntry(data []byte, wide bool) (hash uint64, row int, key, rest []byte) {
	hash, row = le.Uint64(data), int(le.Uint32(data[8:]))
	if !wide {
		return hash, row, nil, data[narrowEntry:]
	}
	end := wideEntry + le.Uint32(data[12:])
	return hash, row, data[wideEntry:end], data[end:]
}

// Collector gathers the keys of one slice after another. It belongs to one worker.
type Collector struct {
	data    []byte // entries in row order
	sizes   [Shards]int
	words   [Shards]uint32
	last    [Shards]uint64 // the word of each shard's latest narrow entry, with its last bits set
	entries int64
}

// Add adds the keys of a batch that starts at the given row of the slice.
func (c *Collector) Add(k *Keys, firstRow int) {
	size := narrowEntry
	if len(k.ends) > 0 {
		size = wideEntry
	}
	at, n := len(c.data), size*len(k.hashes)+len(k.bytes)
	c.data = mem.Grow(c.data, n)[:at+n]
	if c.entries += int64(len(k.hashes)); size == wideEntry {
		c.addWide(c.data[at:], k, uint32(firstRow))
	} else {
		c.addNarrow(c.data[at:], k.hashes, k.rows, uint32(firstRow))
	}
}

func (c *Collector) addNarrow(out []byte, hashes []uint64, rows []int32, firstRow uint32) {
	for i, row := range rows[:len(hashes)] {
		hash, entry := hashes[i], (*[narrowEntry]byte)(out[i*narrowEntry:])
		le.PutUint64(entry[:], hash)
		le.PutUint32(entry[8:], firstRow+uint32(row))
		shard := uint8(shardOf(hash))
		c.sizes[shard] += narrowEntry
		c.words[shard] += uint32(oneIf(c.last[shard] != hash|wordMask))
		c.last[shard] = hash | wordMask
	}
}

func (c *Collector) addWide(out []byte, k *Keys, firstRow uint32) {
	for i, hash := range k.hashes {
		key := k.key(i)
		le.PutUint64(out, hash)
		le.PutUint32(out[8:], firstRow+uint32(k.rows[i]))
		le.PutUint32(out[12:], uint32(len(key)))
		n := wideEntry + copy(out[wideEntry:], key)
		c.sizes[shardOf(hash)] += n
		out = out[n:]
	}
}

// Size returns the memory that c needs, with what Seal takes for a moment.
func (c *Collector) Size() int64 { return int64(cap(c.data) + len(c.data)) }

// Reset forgets the keys added.
func (c *Collector) Reset() { *c = Collector{data: c.data[:0]} }

// Close gives c's buffer up for reuse.
func (c *Collector) Close() {
	mem.Recycle(c.data)
	c.data = nil
}

// Seal groups the keys added by shard, as a run that s keeps but does not hold yet. It returns nil
// if there are none.
func (c *Collector) Seal(s *Set, origin Position, account *mem.Account) (_ *Run, err error) {
	if c.entries == 0 {
		return nil, nil
	}
	r := &Run{origin: origin, entries: c.entries}
	for shard, size := range c.sizes {
		r.offsets[shard+1], r.words[shard+1] = r.offsets[shard]+size, r.words[shard]+c.words[shard]
	}
	out, next := mem.Buffer(len(c.data)), r.offsets
	for data, wide := c.data, s.longEntries(); len(data) > 0; {
		at := &next[data[7]] // the hash's top byte
		if wide {
			n := copy(out[*at:], data[:wideEntry+le.Uint32(data[12:])])
			*at, data = *at+n, data[n:]
		} else {
			*(*[narrowEntry]byte)(out[*at:]) = [narrowEntry]byte(data)
			*at, data = *at+narrowEntry, data[narrowEntry:]
		}
	}
	r.block, err = s.store.Keep(account, out)
	return r, err
}

// Add puts a sealed run, or nil, into the set.
func (s *Set) Add(r *Run) {
	if r == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	at, _ := slices.BinarySearchFunc(s.runs, r, func(a, b *Run) int { return a.origin.Compare(b.origin) })
	s.runs = slices.Insert(s.runs, at, r)
	s.entries += r.entries
	s.bytes += int64(r.offsets[Shards])
}

// Len returns the keys in the set, repeats included.
func (s *Set) Len() int64 { return s.entries }

// Bytes returns the size of the entries.
func (s *Set) Bytes() int64 { return s.bytes }

// Close empties the set.
func (s *Set) Close() {
	s.store.Close()
	s.runs, s.entries, s.bytes = nil, 0, 0
}

// Share is consecutive shards that one worker judges at once.
type Share struct{ from, to int }

// Shares returns into how many shares to divide sets of up to this many keys, for each table to
// stay in the cache.
func Shares(keys int64) int { return int(min(Shards, 1+keys/(16<<10))) }

// ShareOf returns share i of n.
func ShareOf(i, n int) Share { return Share{0, Shards}.Part(i, n) }

// Part returns part i of n of a share. It may have no shards.
func (s Share) Part(i, n int) Share {
	return Share{s.from + i*(s.to-s.from)/n, s.from + (i+1)*(s.to-s.from)/n}
}

// Count returns the keys in a share. It is exact for narrow keys, and else scaled from their bytes
// so that the shares still add up to the whole.
func (s *Set) Count(share Share) int64 {
	var before, through int64
	for _, r := range s.runs {
		before, through = before+int64(r.offsets[share.from]), through+int64(r.offsets[share.to])
	}
	if !s.longEntries() || s.bytes == 0 {
		return (through - before) / narrowEntry
	}
	scale := func(n int64) int64 { return int64(float64(n) / float64(s.bytes) * float64(s.entries)) }
	return scale(through) - scale(before)
}

func (r *Run) read(share Share, scratch *[]byte) ([]byte, error) {
	return r.block.Read(r.offsets[share.from], r.offsets[share.to], scratch)
}

// walk shows visit the entries of a share, those of each key in order of position. without may be nil.
func (s *Set) walk(share Share, without *Rows, scratch *[]byte, visit func(r *Run, row int, hash uint64, key []byte)) error {
	wide := s.Layout.wide()
	for _, r := range s.runs {
		data, err := r.read(share, scratch)
		if err != nil {
			return err
		}
		for absent := without.Of(r.origin); len(data) > 0; {
			hash, row, key, rest := nextEntry(data, wide)
			if data = rest; !absent.Has(row) {
				visit(r, row, hash, key)
			}
		}
	}
	return nil
}
