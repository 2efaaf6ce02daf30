package keys

import "github.com/penstockdb/penstock/internal/vec"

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
	k.suspects = vec.Resize(k.suspects, len(k.hashes))
	missing := k.suspects[:0]
	if len(k.ends) > 0 {
		for _, hash := range k.hashes {
			t := &x.wide[shardOf(hash)]
			k.touched += t.hashes[home(hash, t.size)]
		}
		for i, hash := range k.hashes {
			if t := &x.wide[shardOf(hash)]; t.hashes[t.find(hash, k.key(i))] == 0 {
				missing = append(missing, k.rows[i])
			}
		}
		return missing
	}
	for _, i := range x.doubted(k.hashes, k.suspects) {
		if hash := k.hashes[i]; !x.narrow[shardOf(hash)].has(hash) {
			missing = append(missing, k.rows[i])
		}
	}
	return missing
}

func (x *Index) doubted(hashes []uint64, suspects []int32) []int32 {
	n := 0
	for i, hash := range hashes {
		suspects[n] = int32(i)
		n += 1 ^ x.narrow[shardOf(hash)].near(hash)
	}
	return suspects[:n]
}

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}
