package plan

import (
	"strings"

	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/expr"
	"github.com/penstockdb/penstock/internal/types"
	"github.com/penstockdb/penstock/parser"
)

// interval is an INTERVAL as it was written. No column holds one, so it is bound together with the
// + or - that it stands beside.
type interval struct {
	text    parser.Expr
	factors []parser.Expr
}

func isInterval(t parser.TypeName) bool { return strings.EqualFold(t.Text, "INTERVAL") }

func errLoneInterval() error {
	e := errs.New(errs.Bind, "an INTERVAL can only be added to a time, or taken from one")
	return errs.Hinted(e, "write t + INTERVAL '1 day'; in place of a - b > INTERVAL '1 day', write a > b + INTERVAL '1 day'")
}

// intervalOf recognizes a cast to INTERVAL, and its products.
func intervalOf(e parser.Expr) (interval, bool) {
	switch e := e.(type) {
	case *parser.Cast:
		return interval{text: e.Value}, isInterval(e.Type)
	case *parser.Call:
		for i := 0; e.Name == "*" && i < 2; i++ {
			if v, ok := intervalOf(e.Args[i]); ok {
				v.factors = append(v.factors, e.Args[1-i])
				return v, true
			}
		}
	}
	return interval{}, false
}

// shift binds a call that moves a time by an INTERVAL, and returns nil for any other.
func (b *binder) shift(e *parser.Call, in scope) (*expr.Expr, error) {
	op, ok := map[string]expr.Op{"+": expr.Later, "-": expr.Earlier}[e.Name]
	if !ok || len(e.Args) != 2 {
		return nil, nil
	}
	time := e.Args[0]
	by, ok := intervalOf(e.Args[1])
	if !ok && op == expr.Later {
		time = e.Args[1]
		by, ok = intervalOf(e.Args[0])
	}
	if !ok {
		return nil, nil
	}
	args, err := b.exprs(append([]parser.Expr{time, by.text}, by.factors...), in)
	if err != nil {
		return nil, err
	}
	times := expr.Constant(types.IntValue(types.BigInt, 1))
	for i, factor := range args[2:] {
		if i == 0 {
			times = factor
		} else if times, err = expr.Call("*", times, factor); err != nil {
			return nil, err
		}
	}
	return expr.Call(op, args[0], args[1], times)
}
