package keys

import (
	"io"

	"github.com/penstockdb/penstock/internal/mem"
)

// Export writes the entries of a share, for Import in another process: the count of runs and then, for
// each, its origin, the bytes and the words of each shard, and the entries.
func (s *Set) Export(w io.Writer, share Share) error {
	head, scratch := le.AppendUint32(nil, uint32(len(s.runs))), []byte(nil)
	for _, r := range s.runs {
		head = le.AppendUint32(append(head, byte(oneIf(r.origin.New))), uint32(r.origin.Slice))
		for shard := share.from; shard < share.to; shard++ {
			head = le.AppendUint32(le.AppendUint64(head, uint64(r.offsets[shard+1]-r.offsets[shard])), r.words[shard+1]-r.words[shard])
		}
		data, err := r.read(share, &scratch)
		if err == nil {
			_, err = w.Write(head)
		}
		if err == nil {
			_, err = w.Write(data)
		}
		if head = head[:0]; err != nil {
			return err
		}
	}
	_, err := w.Write(head)
	return err
}

// Import adds what Export wrote at the front of data, with its slices counted from first, and returns
// what follows.
func (s *Set) Import(data []byte, share Share, first int, account *mem.Account) (rest []byte, err error) {
	runs, data := le.Uint32(data), data[4:]
	for range runs {
		r := &Run{origin: Position{New: data[0] == 1, Slice: first + int(le.Uint32(data[1:]))}}
		data = data[5:]
		for shard := range Shards {
			if r.offsets[shard+1], r.words[shard+1] = r.offsets[shard], r.words[shard]; share.from <= shard && shard < share.to {
				r.offsets[shard+1] += int(le.Uint64(data))
				r.words[shard+1] += le.Uint32(data[8:])
				data = data[12:]
			}
		}
		entries := mem.Buffer(r.offsets[Shards])
		data = data[copy(entries, data):]
		for left := entries; len(left) > 0; r.entries++ {
			_, _, _, left = nextEntry(left, s.longEntries())
		}
		if r.block, err = s.store.Keep(account, entries); err != nil {
			return nil, err
		}
		s.Add(r)
	}
	return data, nil
}
