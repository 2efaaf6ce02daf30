package expr

import (
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/types"
	"github.com/penstockdb/penstock/internal/vec"
)

// pick sets each row of out to that row of the argument that it chose. The others may be nil.
func pick(out *vec.Vector, args []*vec.Vector, choices []int32) *Fault {
	for _, a := range args {
		if a != nil && a.HasNulls() {
			pickNulls(out, args, choices)
			break
		}
	}
	switch width := out.Type.Width(); {
	case out.Type.Kind == types.Text:
		for row, choice := range choices {
			value := textAt(args[choice], row)
			if len(out.Data)+len(value) > maxTextBytes {
				return tooMuchText(row)
			}
			out.Data = append(out.Data, value...)
			out.Offsets[row+1] = int32(len(out.Data))
		}
	case out.Type.Kind == types.Boolean:
		for row, choice := range choices {
			out.SetBool(row, args[choice].Bool(row&stride(args[choice])))
		}
	case width == 2:
		pickFixed[int16](out, args, choices)
	case width == 4:
		pickFixed[int32](out, args, choices)
	case width == 8:
		pickFixed[int64](out, args, choices)
	case width == 16:
		pickFixed[decimal128.Num](out, args, choices)
	}
	return nil
}

func pickNulls(out *vec.Vector, args []*vec.Vector, choices []int32) {
	valid := out.Validity()
	for row, choice := range choices {
		if a := args[choice]; a.HasNulls() {
			at := row & stride(a)
			valid[row>>3] &^= (^a.Valid[at>>3] >> (at & 7) & 1) << (row & 7)
		}
	}
}

func pickFixed[T vec.Fixed](out *vec.Vector, args []*vec.Vector, choices []int32) {
	results := vec.Values[T](out)
	for row, choice := range choices {
		a := args[choice]
		results[row] = vec.Values[T](a)[row&stride(a)]
	}
}

// maxTextBytes bounds the texts that an expression makes from one batch, well within 32-bit offsets.
const maxTextBytes = 256 << 20

func tooMuchText(row int) *Fault {
	e := errs.New(errs.Limit, "an expression makes more than %d MiB of text from one batch of rows", maxTextBytes>>20)
	return &Fault{row, errs.Hinted(e, "make shorter texts, or lower the setting batch_rows")}
}

// textAt returns a row of an argument that may be a constant.
func textAt(arg *vec.Vector, row int) []byte { return arg.Text(row & stride(arg)) }
