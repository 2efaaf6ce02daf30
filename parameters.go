package penstock

import (
	"math"
	"reflect"
	"time"
	"unicode/utf8"

	"github.com/penstockdb/penstock/internal/ast"
	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/types"
)

// parameters converts the arguments of a statement.
func parameters(s *ast.Statement, args []any) ([]types.Value, error) {
	if len(args) != s.Parameters {
		return nil, errs.New(errs.Bind, "the statement takes %s, and was given %d", errs.Count(s.Parameters, "parameter"), len(args))
	}
	values := make([]types.Value, len(args))
	for i, arg := range args {
		var ok bool
		if values[i], ok = valueOf(reflect.ValueOf(arg)); !ok {
			e := errs.New(errs.Bind, "parameter $%d, a %T, fits no column type", i+1, arg)
			return nil, errs.Hinted(e, "pass nil, a bool, an integer, a float, a UTF-8 string or a time.Time; a DECIMAL as a string")
		}
	}
	return values, nil
}

func valueOf(v reflect.Value) (types.Value, bool) {
	switch v = reflect.Indirect(v); {
	case !v.IsValid():
		return types.Value{}, true
	case v.Type() == reflect.TypeFor[time.Time]():
		t, _ := reflect.TypeAssert[time.Time](v)
		kind := types.Timestamp
		if t.Nanosecond()%1000 != 0 {
			kind = types.TimestampNano
		}
		value, misfit := types.Parse(t.UTC().Format(time.RFC3339Nano), types.Of(kind))
		return value, misfit == nil
	case v.Kind() == reflect.Bool:
		return types.BoolValue(v.Bool()), true
	case v.Kind() == reflect.String:
		return types.TextValue(v.String()), utf8.ValidString(v.String())
	case v.CanInt():
		return types.IntValue(types.BigInt, v.Int()), true
	case v.CanUint():
		return types.IntValue(types.BigInt, int64(v.Uint())), v.Uint() <= math.MaxInt64
	case v.CanFloat():
		return types.Value{Type: types.Of(types.Double), Valid: true, Float: v.Float()}, true
	}
	return types.Value{}, false
}
