package keys

import "github.com/penstockdb/penstock/internal/vec"

// Nearly every share has no offence. These prove that quickly, with no count, position or key's
// bytes. Where they cannot, the share is judged in full.

// afford reports whether the budget has room for so many bytes, and reserves them.
func (j *Judge) afford(bytes int64) (bool, error) {
	if bytes > j.Budget/2 {
		return false, nil
	}
	j.quick = max(j.quick, bytes)
	err := j.reserve(0)
	return err == nil, err
}

// reserve raises the worker's memory to what the table needs beside the quick proofs.
func (j *Judge) reserve(table int64) error { return j.Reserve(j.quick + table) }

func (j *Judge) noneRepeats(s *Set, share Share) (clean bool, _ error) {
	if s.Layout.wide() {
		return j.hashesDiffer(s, share)
	}
	if ok, err := j.afford(wordsBytes(s.mostWords(share))); !ok {
		return false, err
	}
	var repeated bool
	var err error
	j.words, _, repeated, err = s.fill(j.words, share, &j.scratch)
	return !repeated, err
}

// hashesDiffer proves wide keys distinct by their hashes alone, none of which is 0.
func (j *Judge) hashesDiffer(s *Set, share Share) (clean bool, _ error) {
	size := uint64(3*s.Count(share) + 64)
	if ok, err := j.afford(8 * int64(size)); !ok {
		return false, err
	}
	j.hashes = vec.Resize(j.hashes[:0], int(size))
	slots, room := j.hashes, size*2/3 // the count is an estimate
	clear(slots)
	for _, r := range s.runs {
		data, err := r.read(share, &j.scratch)
		if err != nil {
			return false, err
		}
		for ; len(data) > 0; data = data[wideEntry+le.Uint32(data[12:]):] {
			hash := le.Uint64(data)
			at := home(hash, size)
			for slots[at] != 0 && slots[at] != hash {
				if at++; at == size {
					at = 0
				}
			}
			if room--; slots[at] != 0 || room == 0 {
				return false, nil
			}
			slots[at] = hash
		}
	}
	return true, nil
}

func (j *Judge) noneMissing(wanted, s *Set, share Share) (clean bool, err error) {
	if s.Layout.wide() {
		return false, nil
	}
	if ok, err := j.afford(wordsBytes(s.mostWords(share))); !ok {
		return false, err
	}
	if j.words, _, _, err = s.fill(j.words, share, &j.scratch); err != nil {
		return false, err
	}
	for _, r := range wanted.runs {
		if data, err := r.read(share, &j.scratch); err != nil || !j.words.hasEntries(data) {
			return false, err
		}
	}
	return true, nil
}
