package expr

import (
	"bytes"
	"math/bits"
	"unicode/utf8"

	"github.com/penstockdb/penstock/internal/vec"
)

// countCharacters counts the bytes that do not continue a character.
func countCharacters(b []byte) int {
	n := len(b)
	for at := 0; at < len(b); at += 8 {
		w := wordAt(b, at)
		n -= bits.OnesCount64(w &^ (w << 1) & highBits)
	}
	return n
}

// skipCharacters returns the bytes of the first n characters, or of all if there are fewer.
func skipCharacters(b []byte, n int64) (at int) {
	if n >= int64(len(b)) {
		return len(b)
	}
	for ; n > 0 && at < len(b); n-- {
		for at++; at < len(b) && !utf8.RuneStart(b[at]); {
			at++
		}
	}
	return at
}

func bindLength(op Op, args []*Expr) (*Expr, error) {
	if err := take(op, args, 1, aText); err != nil {
		return nil, err
	}
	return node(op, bigint, args, strict(func(out *vec.Vector, args []*vec.Vector, _ *scratch) *Fault {
		lengths := vec.Values[int64](out)
		for row := range lengths {
			lengths[row] = int64(countCharacters(args[0].Text(row)))
		}
		return nil
	}))
}

func bindSubstr(op Op, args []*Expr) (*Expr, error) {
	if err := take(op, args, 2, aText, anInteger, anInteger); err != nil {
		return nil, err
	}
	const far = 1 << 61 // past any text, yet safe to add
	return textNode(op, args, func(dst []byte, args []*vec.Vector, row int) []byte {
		b, from := textAt(args[0], row), min(max(integerAt(args[1], row), -far), far)
		if from < 0 {
			from += int64(countCharacters(b))
		} else {
			from--
		}
		to := int64(far)
		if len(args) == 3 {
			to = from + min(max(integerAt(args[2], row), -far), far)
		}
		from, to = max(min(from, to), 0), max(from, to, 0)
		b = b[skipCharacters(b, from):]
		return append(dst, b[:skipCharacters(b, to-from)]...)
	})
}

func bindSplitPart(op Op, args []*Expr) (*Expr, error) {
	if err := take(op, args, 3, aText, aText, anInteger); err != nil {
		return nil, err
	}
	return textNode(op, args, func(dst []byte, args []*vec.Vector, row int) []byte {
		return append(dst, splitPart(textAt(args[0], row), textAt(args[1], row), integerAt(args[2], row))...)
	})
}

// splitPart returns the nth part, from the end if n is negative. With no separator, each character is one.
func splitPart(b, separator []byte, n int64) []byte {
	switch {
	case n < 0 && len(separator) == 0:
		n += int64(countCharacters(b)) + 1
	case n < 0:
		n += int64(bytes.Count(b, separator)) + 2
	}
	if n <= 0 {
		return nil
	}
	if len(separator) == 0 {
		b = b[skipCharacters(b, n-1):]
		return b[:skipCharacters(b, 1)]
	}
	for ; n > 1 && len(b) > 0; n-- {
		_, b, _ = bytes.Cut(b, separator)
	}
	b, _, _ = bytes.Cut(b, separator)
	return b
}
