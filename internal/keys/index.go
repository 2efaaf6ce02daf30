package keys

import "github.com/penstockdb/penstock/internal/vec"

// Index is a set's keys in memory, to be probed by many workers at once.
type Index struct {
	tables [Shards]table
}

// IndexBytes returns the memory that an index of s takes.
func IndexBytes(s *Set) int64 {
	const perShard = 1 << 10
	if s.Layout.wide() {
		return Shards*perShard + tableBytes(s.entries, true) + s.bytes
	}
	return Shards*perShard + tableBytes(s.entries, false)
}

// Build indexes one share of s. Different shares may be built in parallel.
func (x *Index) Build(s *Set, share Share) error {
	var scratch []byte
	for shard := share.from; shard < share.to; shard++ {
		t, one := &x.tables[shard], Share{shard, shard + 1}
		keys := s.Count(one)
		if s.Layout.wide() {
			keys = 0
			if err := s.walk(one, nil, &scratch, func(*Run, int, uint64, []byte) { keys++ }); err != nil {
				return err
			}
		}
		t.reset(keys, s.Layout.wide())
		if err := s.walk(one, nil, &scratch, func(_ *Run, _ int, hash uint64, key []byte) { t.add(hash, key) }); err != nil {
			return err
		}
	}
	return nil
}

// Missing returns the rows of those of k's keys that are not in the index. They last until k changes.
func (x *Index) Missing(k *Keys) []int32 {
	// Most keys sit in their home slot. Looking there with no branch lets the cache misses of many
	// keys overlap; only the rest are searched one by one, and find their line loaded.
	k.suspects = vec.Resize(k.suspects, len(k.hashes))
	suspects, n := k.suspects, 0
	for i, hash := range k.hashes {
		t := &x.tables[shardOf(hash)]
		suspects[n] = int32(i)
		n += oneIf(t.hashes[home(hash, t.size)] != hash) | oneIf(hash == 0) | oneIf(t.wide)
	}
	missing := suspects[:0]
	for _, i := range suspects[:n] {
		hash := k.hashes[i]
		t := &x.tables[shardOf(hash)]
		if at := t.find(hash, k.key(int(i))); t.hashes[at] == 0 && t.counts[at] == 0 {
			missing = append(missing, k.rows[i])
		}
	}
	return missing
}

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}
