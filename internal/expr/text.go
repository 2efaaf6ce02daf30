package expr

import (
	"bytes"
	"encoding/binary"
	"unicode"
	"unicode/utf8"

	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/types"
	"github.com/penstockdb/penstock/internal/vec"
)

var text = types.Of(types.Text)

// maxTextBytes bounds the texts that an expression makes from one batch, well within 32-bit offsets.
const maxTextBytes = 256 << 20

func tooMuchText(row int) *Fault {
	e := errs.New(errs.Limit, "an expression makes more than %d MiB of text from one batch of rows", maxTextBytes>>20)
	return &Fault{row, errs.Hinted(e, "make shorter texts, or lower the setting batch_rows")}
}

// fillTexts sets each row of out that is not NULL to what add appends.
func fillTexts(out *vec.Vector, add func(dst []byte, row int) []byte) *Fault {
	for row := range out.Len {
		if !out.IsNull(row) {
			if out.Data = add(out.Data, row); len(out.Data) > maxTextBytes {
				return tooMuchText(row)
			}
		}
		out.Offsets[row+1] = int32(len(out.Data))
	}
	return nil
}

// textNode makes a function that appends a text for each row without a NULL argument.
func textNode(op Op, args []*Expr, add func(dst []byte, args []*vec.Vector, row int) []byte) (*Expr, error) {
	return node(op, text, args, strict(func(out *vec.Vector, args []*vec.Vector, _ *scratch) *Fault {
		return fillTexts(out, func(dst []byte, row int) []byte { return add(dst, args, row) })
	}))
}

func bindConcat(op Op, args []*Expr) (_ *Expr, err error) {
	for i := range args {
		if args[i], err = convert(args[i], text); err != nil {
			return nil, err
		}
	}
	return textNode(op, args, func(dst []byte, args []*vec.Vector, row int) []byte {
		return append(append(dst, textAt(args[0], row)...), textAt(args[1], row)...)
	})
}

// caseMap changes the case of each character by itself.
type caseMap struct {
	first byte // of the 26 ASCII letters that change
	other func(rune) rune
}

var (
	toLower = caseMap{'A', unicode.ToLower}
	toUpper = caseMap{'a', func(r rune) rune {
		if r == 'ß' {
			return 'ẞ' // as in DuckDB; Unicode's simple mapping leaves it small
		}
		return unicode.ToUpper(r)
	}}
)

func (m caseMap) append(dst, src []byte) []byte {
	for len(src) > 0 {
		// In a byte of ASCII, adding 0x80-c sets the high bit if it is at least c.
		if w, n := wordAt(src, 0), min(8, len(src)); w&highBits == 0 {
			letters := (w + lowBits*uint64(0x80-m.first)) &^ (w + lowBits*uint64(0x80-m.first-26)) & highBits
			dst, src = binary.LittleEndian.AppendUint64(dst, w^letters>>2)[:len(dst)+n], src[n:]
			continue
		}
		r, size := utf8.DecodeRune(src)
		dst, src = utf8.AppendRune(dst, m.other(r)), src[size:]
	}
	return dst
}

func bindCaseMap(op Op, args []*Expr) (*Expr, error) {
	if err := take(op, args, 1, aText); err != nil {
		return nil, err
	}
	m := toLower
	if op == "upper" {
		m = toUpper
	}
	return textNode(op, args, func(dst []byte, args []*vec.Vector, row int) []byte { return m.append(dst, args[0].Text(row)) })
}

// The forms of trim that take one end only.
const (
	trimLeading  Op = "trim LEADING"
	trimTrailing Op = "trim TRAILING"
)

func bindTrim(op Op, args []*Expr) (*Expr, error) {
	if err := take("trim", args, 1, aText, aText); err != nil {
		return nil, err
	}
	cut := map[Op]func([]byte, func(rune) bool) []byte{"trim": bytes.TrimFunc, trimLeading: bytes.TrimLeftFunc, trimTrailing: bytes.TrimRightFunc}[op]
	return node(op, text, args, strict(func(out *vec.Vector, args []*vec.Vector, _ *scratch) *Fault {
		var characters []byte
		unwanted := isSpace
		if len(args) == 2 {
			unwanted = func(r rune) bool { return bytes.ContainsRune(characters, r) }
		}
		return fillTexts(out, func(dst []byte, row int) []byte {
			characters = textAt(args[len(args)-1], row)
			return append(dst, cut(textAt(args[0], row), unwanted)...)
		})
	}))
}

func isSpace(r rune) bool { return r == ' ' || r >= utf8.RuneSelf && unicode.Is(unicode.Zs, r) }

func bindReplace(op Op, args []*Expr) (*Expr, error) {
	if err := take(op, args, 3, aText, aText, aText); err != nil {
		return nil, err
	}
	return textNode(op, args, func(dst []byte, args []*vec.Vector, row int) []byte {
		rest, from, to := textAt(args[0], row), textAt(args[1], row), textAt(args[2], row)
		for len(from) > 0 && len(dst) <= maxTextBytes { // one row alone can outgrow any memory
			before, after, found := bytes.Cut(rest, from)
			if !found {
				break
			}
			dst, rest = append(append(dst, before...), to...), after
		}
		return append(dst, rest...)
	})
}
