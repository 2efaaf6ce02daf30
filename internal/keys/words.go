package keys

import "github.com/penstockdb/penstock/internal/vec"

// words is a set of narrow keys as a sparse bitmap: the keys that differ only in their last six bits
// share one word, which is found by open addressing. Ids mostly come in runs, so this is many times
// smaller than a slot for each key, and a run of lookups stays on one cache line.
//
// Invariant: the last slot is no word's home, so the slot after a home needs no wrapping around.
type words []word

type word struct {
	id   uint64 // the hash of its keys, without their last bits
	bits uint64 // 0 in an empty slot
}

const (
	wordMask     = 63
	slotsPerWord = 3 // then nearly every word is in its home or the slot after
)

func wordsBytes(n int64) int64 { return 16 * (slotsPerWord*n + 2) }

// reset returns w empty, with room for n words.
func (w words) reset(n int64) words {
	w = vec.Resize(w[:0], int(slotsPerWord*n+2))
	clear(w)
	return w
}

func (w words) home(id uint64) uint64 { return id & (1<<32 - 1) * uint64(len(w)-1) >> 32 }

// find returns the slot that has a word, or else the empty one where it belongs.
func (w words) find(id uint64) *word {
	for at := w.home(id); ; {
		if slot := &w[at]; slot.id == id || slot.bits == 0 {
			return slot
		}
		if at++; at == uint64(len(w)) {
			at = 0
		}
	}
}

func (w words) has(hash uint64) bool { return w.find(hash&^wordMask).bits>>(hash&wordMask)&1 != 0 }

// near returns the bits of a word if it is in its home or the slot after, and else none. It has no
// branch, so the cache misses of many calls overlap.
func (w words) near(id uint64) uint64 {
	at := w.home(id)
	return w[at].bitsOf(id) | w[at+1].bitsOf(id)
}

func (w *word) bitsOf(id uint64) uint64 {
	bits := w.bits
	if w.id != id {
		bits = 0
	}
	return bits
}

// addEntries adds those of a narrow run. It returns how many words are new, and whether any key was not.
func (w words) addEntries(data []byte) (added int64, repeated bool) {
	var twice uint64
	for ; len(data) >= narrowEntry; data = data[narrowEntry:] {
		hash := le.Uint64(data)
		slot, bit := w.find(hash&^wordMask), uint64(1)<<(hash&wordMask)
		added += int64(oneIf(slot.bits == 0))
		twice |= slot.bits & bit
		slot.id, slot.bits = hash&^wordMask, slot.bits|bit
	}
	return added, twice != 0
}

// hasEntries reports whether w has every key of a narrow run.
func (w words) hasEntries(data []byte) bool {
	for ; len(data) >= narrowEntry; data = data[narrowEntry:] {
		if !w.has(le.Uint64(data)) {
			return false
		}
	}
	return true
}

// fitted returns a copy of w, which has n words, that has room for no more.
func (w words) fitted(n int64) words {
	out := words(nil).reset(n)
	for _, slot := range w {
		if slot.bits != 0 {
			*out.find(slot.id) = slot
		}
	}
	return out
}

// mostWords bounds the words that the narrow keys of a share fill.
func (s *Set) mostWords(share Share) (n int64) {
	for _, r := range s.runs {
		n += int64(r.words[share.to] - r.words[share.from])
	}
	return n
}

// fill returns w as the narrow keys of a share, with how many words they are and whether any comes twice.
func (s *Set) fill(w words, share Share, scratch *[]byte) (_ words, n int64, repeated bool, _ error) {
	w = w.reset(s.mostWords(share))
	for _, r := range s.runs {
		data, err := r.read(share, scratch)
		if err != nil {
			return w, 0, false, err
		}
		added, twice := w.addEntries(data)
		n, repeated = n+added, repeated || twice
	}
	return w, n, repeated, nil
}
