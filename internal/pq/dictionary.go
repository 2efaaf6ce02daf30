package pq

import (
	"bytes"
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/penstockdb/penstock/internal/vec"
)

// dictionaryBytes bounds the text of a dictionary, which every reader of the chunk decodes whole.
const dictionaryBytes = 512 << 10

// dictionary numbers the distinct values of a column chunk in the order that they appear.
type dictionary struct {
	slots   []int32 // open addressing: a value's number plus one, or 0
	shift   uint8
	words   []int64 // a number's own bits, or a text's hash
	text    []byte
	offsets []int32
}

// reset empties the dictionary and makes room for most values.
func (d *dictionary) reset(most int) {
	size := bits.Len(uint(2*most + 1))
	d.slots, d.shift = vec.Resize(d.slots[:0], 1<<size), uint8(64-size)
	clear(d.slots)
	d.words, d.text, d.offsets = d.words[:0], d.text[:0], append(d.offsets[:0], 0)
}

func (d *dictionary) home(word int64) int {
	return int(uint64(word) * 0x9E3779B97F4A7C15 >> (d.shift & 63))
}

// addWords writes each value's number to numbers. It gives up at more than most distinct values.
func (d *dictionary) addWords(numbers []int32, values []int64, most int) bool {
	mask := len(d.slots) - 1
	for i, word := range values {
		at := d.home(word)
		for d.slots[at] != 0 && d.words[d.slots[at]-1] != word {
			at = (at + 1) & mask
		}
		if d.slots[at] == 0 {
			if len(d.words) >= most {
				return false
			}
			d.words = append(d.words, word)
			d.slots[at] = int32(len(d.words))
		}
		numbers[i] = d.slots[at] - 1
	}
	return true
}

// addTexts is addWords for text. It also gives up at dictionaryBytes.
func (d *dictionary) addTexts(numbers []int32, text []byte, offsets []int32, most int) bool {
	mask := len(d.slots) - 1
	for i := range numbers {
		value := text[offsets[i]:offsets[i+1]]
		hash := int64(xxh3.Hash(value))
		at := d.home(hash)
		for n := d.slots[at]; n != 0 && (d.words[n-1] != hash || !bytes.Equal(d.text[d.offsets[n-1]:d.offsets[n]], value)); n = d.slots[at] {
			at = (at + 1) & mask
		}
		if d.slots[at] == 0 {
			if len(d.words) >= most || len(d.text)+len(value) > dictionaryBytes {
				return false
			}
			d.words, d.text = append(d.words, hash), append(d.text, value...)
			d.offsets = append(d.offsets, int32(len(d.text)))
			d.slots[at] = int32(len(d.words))
		}
		numbers[i] = d.slots[at] - 1
	}
	return true
}

func (d *dictionary) size() int64 {
	return int64(4*cap(d.slots) + 8*cap(d.words) + cap(d.text) + 4*cap(d.offsets))
}
