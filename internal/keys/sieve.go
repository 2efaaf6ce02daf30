package keys

import (
	"math/bits"

	"github.com/penstockdb/penstock/internal/vec"
)

// Sieve lets through every key of some sets, and few others. It spares a small write from
// gathering the stored keys that none of its own can meet.
type Sieve []uint64

// NewSieve returns the sieve of some sets, or nil if they are too large for one to pay.
func NewSieve(sets []*Set) (Sieve, error) {
	const mostKeys, bitsPerKey = 1 << 18, 32
	var keys int64
	for _, s := range sets {
		keys += s.entries
	}
	if keys > mostKeys {
		return nil, nil
	}
	sieve := make(Sieve, 1<<bits.Len64(uint64(max(keys*bitsPerKey/64, 63))))
	var scratch []byte
	for _, s := range sets {
		err := s.walk(ShareOf(0, 1), nil, &scratch, func(_ *Run, _ int, hash uint64, _ []byte) {
			word, bit := sieve.place(hash)
			*word |= bit
		})
		if err != nil {
			return nil, err
		}
	}
	return sieve, nil
}

func (s Sieve) place(hash uint64) (word *uint64, bit uint64) {
	return &s[hash>>8&uint64(len(s)-1)], 1 << ((hash ^ hash>>40) & 63)
}

// Sift drops the keys that the sieve holds back.
func (k *Keys) Sift(s Sieve) {
	n, wide := 0, len(k.ends) > 0
	k.some = vec.Resize(k.some, len(k.rows))
	for i, hash := range k.hashes {
		if word, bit := s.place(hash); *word&bit == 0 {
			continue
		}
		if k.hashes[n], k.some[n] = hash, k.rows[i]; wide && n < i {
			k.ends[n+1] = k.ends[n] + int32(copy(k.bytes[k.ends[n]:], k.key(i)))
		}
		n++
	}
	if k.hashes, k.rows = k.hashes[:n], k.some[:n]; wide {
		k.bytes, k.ends = k.bytes[:k.ends[n]], k.ends[:n+1]
	}
}
