package keys

import (
	"slices"

	"github.com/penstockdb/penstock/internal/vec"
)

// Index is a set's keys in memory, to be probed by many workers at once.
type Index struct {
	narrow [Shards]words
	wide   [Shards]table
}

// IndexBytes returns the most memory that an index of s takes.
func IndexBytes(s *Set) int64 {
	const perShard = 1 << 10
	if s.Layout.wide() {
		return Shards*perShard + tableBytes(s.entries, true) + s.bytes
	}
	return Shards*perShard + wordsBytes(s.mostWords(ShareOf(0, 1)))
}

// Build indexes one share of s. Different shares may be built in parallel.
func (x *Index) Build(s *Set, share Share) (err error) {
	var scratch []byte
	var roomy words
	for shard := share.from; shard < share.to && err == nil; shard++ {
		one, n := Share{shard, shard + 1}, int64(0)
		if !s.Layout.wide() {
			roomy, n, _, err = s.fill(roomy, one, &scratch)
			x.narrow[shard] = roomy.fitted(n)
		} else if err = s.walk(one, nil, &scratch, func(*Run, int, uint64, []byte) { n++ }); err == nil {
			t := &x.wide[shard]
			t.reset(n, true)
			err = s.walk(one, nil, &scratch, func(_ *Run, _ int, hash uint64, key []byte) { t.add(hash, key) })
		}
	}
	return err
}

// Missing returns the rows of those of k's keys that are not in the index. They last until k changes.
//
// A first look at every key's home, with no branch, lets the cache misses overlap. Only the keys that it
// leaves in doubt are searched one by one, and find their line loaded.
func (x *Index) Missing(k *Keys) []int32 {
	k.missing = k.missing[:0]
	if len(k.ends) > 0 {
		for _, hash := range k.hashes {
			t := &x.wide[shardOf(hash)]
			k.touched += t.hashes[home(hash, t.size)]
		}
		for i, hash := range k.hashes {
			if t := &x.wide[shardOf(hash)]; t.hashes[t.find(hash, k.key(i))] == 0 {
				k.missing = append(k.missing, k.rows[i])
			}
		}
		return k.missing
	}
	k.streaks = vec.Resize(k.streaks, len(k.hashes)+1)
	for _, s := range x.doubted(streaksOf(k.hashes, k.streaks)) {
		absent, from := s.bits&^x.narrow[shardOf(s.id)].find(s.id).bits, len(k.missing)
		for i := s.last; absent != 0 && i >= 0 && k.hashes[i]&^wordMask == s.id; i-- {
			if absent>>(k.hashes[i]&wordMask)&1 != 0 {
				k.missing = append(k.missing, k.rows[i])
			}
		}
		slices.Reverse(k.missing[from:])
	}
	return k.missing
}

// streak is consecutive narrow keys of one word. Looking it up once also brings the cache misses of
// sorted keys close enough together to overlap.
type streak struct {
	word
	last int // of its keys
}

// streaksOf has no branch, since the end of a streak cannot be predicted. out has room for one
// more than the hashes.
func streaksOf(hashes []uint64, out []streak) []streak {
	n, id, bits := 0, uint64(wordMask), uint64(0) // no word has that id
	for i, hash := range hashes {
		starts := oneIf(hash&^wordMask != id)
		n, id, bits = n+starts, hash&^wordMask, bits&uint64(starts-1)|1<<(hash&wordMask)
		out[n] = streak{word{id, bits}, i}
	}
	return out[1 : n+1]
}

// doubted keeps the streaks that have a key which is not near its home.
func (x *Index) doubted(streaks []streak) []streak {
	n := 0
	for _, s := range streaks {
		streaks[n] = s
		n += oneIf(s.bits&^x.narrow[shardOf(s.id)].near(s.id) != 0)
	}
	return streaks[:n]
}

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}
