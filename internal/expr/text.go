package expr

import (
	"bytes"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/types"
	"github.com/penstockdb/penstock/internal/vec"
)

var text = types.Of(types.Text)

// texts checks that there are n arguments, all of them text.
func texts(op Op, args []*Expr, n int) error {
	if t, err := unify(op, append([]*Expr(nil), args...)); err != nil || t != text || len(args) != n {
		return mismatch(op, args)
	}
	_, err := unify(op, args)
	return err
}

// fillTexts sets each row of out that is not NULL to what add appends.
func fillTexts(out *vec.Vector, add func(dst []byte, row int) []byte) {
	for row := range out.Len {
		if !out.IsNull(row) {
			out.Data = add(out.Data, row)
		}
		out.Offsets[row+1] = int32(len(out.Data))
	}
}

func bindConcat(op Op, args []*Expr) (_ *Expr, err error) {
	for i := range args {
		if args[i], err = convert(args[i], text); err != nil {
			return nil, err
		}
	}
	return node(op, text, args, strict(func(out *vec.Vector, args []*vec.Vector, _ *scratch) *Fault {
		fillTexts(out, func(dst []byte, row int) []byte {
			return append(append(dst, args[0].Text(row)...), args[1].Text(row)...)
		})
		return nil
	}))
}

var textMaps = map[Op]func([]byte) []byte{
	"lower": bytes.ToLower,
	"upper": bytes.ToUpper,
	"trim":  func(b []byte) []byte { return bytes.Trim(b, " ") },
}

func bindTextMap(op Op, args []*Expr) (*Expr, error) {
	if err := texts(op, args, 1); err != nil {
		return nil, err
	}
	f := textMaps[op]
	return node(op, text, args, strict(func(out *vec.Vector, args []*vec.Vector, _ *scratch) *Fault {
		fillTexts(out, func(dst []byte, row int) []byte { return append(dst, f(args[0].Text(row))...) })
		return nil
	}))
}

func bindLength(op Op, args []*Expr) (*Expr, error) {
	if err := texts(op, args, 1); err != nil {
		return nil, err
	}
	return node(op, types.Of(types.BigInt), args, strict(func(out *vec.Vector, args []*vec.Vector, _ *scratch) *Fault {
		lengths := vec.Values[int64](out)
		for row := range lengths {
			lengths[row] = int64(utf8.RuneCount(args[0].Text(row)))
		}
		return nil
	}))
}

func bindMatch(op Op, args []*Expr) (*Expr, error) {
	if err := texts(op, args, 2); err != nil {
		return nil, err
	}
	pattern, ok := args[1].Value()
	switch {
	case !ok:
		return nil, errs.New(errs.Bind, "the pattern of %s must be a constant", op)
	case !pattern.Valid:
		return Constant(types.Value{Type: boolean}), nil
	case op != "~":
		pattern.Text = likeAsRegexp(pattern.Text, op == "ILIKE")
	}
	re, err := regexp.Compile(pattern.Text)
	if err != nil {
		return nil, errs.Hinted(errs.New(errs.Bind, "%v", err), "patterns use the RE2 syntax")
	}
	return node(op, boolean, args, strict(func(out *vec.Vector, args []*vec.Vector, _ *scratch) *Fault {
		fillBools(out, func(row int) bool { return re.Match(args[0].Text(row)) })
		return nil
	}))
}

func likeAsRegexp(pattern string, anyCase bool) string {
	flags := "(?s)"
	if anyCase {
		flags = "(?is)"
	}
	return flags + "^" + strings.NewReplacer("%", ".*", "_", ".").Replace(regexp.QuoteMeta(pattern)) + "$"
}
