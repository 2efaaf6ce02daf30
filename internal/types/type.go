// Package types defines column types and single values, and how both are spelled as text.
package types

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/penstockdb/penstock/internal/errs"
)

// Kind is a type without its parameters.
type Kind uint8

// The kinds. Numbers are listed from narrow to wide, and so are times.
const (
	Null Kind = iota // of the literal NULL, until its context gives it a type
	Boolean
	SmallInt
	Integer
	BigInt
	Decimal
	Real
	Double
	Text
	Date          // days since 1970
	Timestamp     // microseconds since 1970, UTC
	TimestampNano // nanoseconds since 1970, UTC
)

// MaxPrecision is the most digits that a DECIMAL holds.
const MaxPrecision = 38

// Type is the type of a column or an expression.
type Type struct {
	Kind             Kind
	Precision, Scale int // DECIMAL only
}

// Of returns the type of a kind that has no parameters.
func Of(k Kind) Type { return Type{Kind: k} }

// DecimalOf returns DECIMAL(precision, scale).
func DecimalOf(precision, scale int) Type { return Type{Decimal, precision, scale} }

var kindNames = [...]string{"NULL", "BOOLEAN", "SMALLINT", "INTEGER", "BIGINT", "DECIMAL", "REAL", "DOUBLE", "TEXT", "DATE", "TIMESTAMP", "TIMESTAMP(9)"}

var kindsByName = map[string]Kind{
	"BOOLEAN": Boolean, "BOOL": Boolean,
	"SMALLINT": SmallInt, "INT2": SmallInt, "INT16": SmallInt,
	"INTEGER": Integer, "INT": Integer, "INT4": Integer, "INT32": Integer,
	"BIGINT": BigInt, "INT8": BigInt, "INT64": BigInt,
	"DECIMAL": Decimal, "NUMERIC": Decimal,
	"REAL": Real, "FLOAT": Real, "FLOAT4": Real,
	"DOUBLE": Double, "FLOAT8": Double,
	"TEXT": Text, "VARCHAR": Text, "STRING": Text,
	"DATE": Date, "TIMESTAMP": Timestamp, "DATETIME": Timestamp, "TIMESTAMPTZ": Timestamp,
	"TIMESTAMP_NS": TimestampNano,
}

// Names returns the usual name of each type that a column may have.
func Names() []string { return slices.Clone(kindNames[Boolean:TimestampNano]) }

// Named returns the type that a name and its parameters spell.
func Named(name string, params []int) (Type, error) {
	kind, ok := kindsByName[strings.ToUpper(name)]
	switch {
	case !ok:
		e := errs.Unknown("type", name, kindNames[1:])
		if near, ok := errs.Nearest(name, slices.Sorted(maps.Keys(kindsByName))); ok {
			e.Hint = fmt.Sprintf("did you mean %s?", near)
		}
		return Type{}, e
	case kind == Decimal:
		return decimalNamed(params)
	case len(params) == 0, kind == Timestamp && slices.Equal(params, []int{6}):
		return Of(kind), nil
	case kind == Timestamp && slices.Equal(params, []int{9}):
		return Of(TimestampNano), nil
	case kind == Timestamp:
		return Type{}, errs.Hinted(errs.New(errs.Bind, "a TIMESTAMP has 6 or 9 digits after the second"), "write TIMESTAMP or TIMESTAMP(9)")
	case kind == Text:
		return Type{}, errs.Hinted(errs.New(errs.Bind, "%s takes no length", name), "write TEXT, with CHECK (length(column) <= %d) to bound it", params[0])
	}
	return Type{}, errs.New(errs.Bind, "%s takes no parameters", name)
}

func decimalNamed(params []int) (Type, error) {
	t := DecimalOf(18, 3)
	if len(params) > 0 {
		t = DecimalOf(params[0], 0)
	}
	if len(params) > 1 {
		t.Scale = params[1]
	}
	if len(params) > 2 || t.Precision < 1 || t.Precision > MaxPrecision || t.Scale < 0 || t.Scale > t.Precision {
		return Type{}, errs.New(errs.Bind, "DECIMAL(p,s) needs p from 1 to %d and s from 0 to p", MaxPrecision)
	}
	return t, nil
}

func (t Type) String() string {
	if t.Kind == Decimal {
		return fmt.Sprintf("DECIMAL(%d,%d)", t.Precision, t.Scale)
	}
	return kindNames[t.Kind]
}

// MarshalText spells t as a statement does.
func (t Type) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (t *Type) UnmarshalText(text []byte) (err error) {
	name, rest, _ := strings.Cut(string(text), "(")
	params := make([]int, 2)
	n, _ := fmt.Sscanf(rest, "%d,%d", &params[0], &params[1])
	*t, err = Named(name, params[:n])
	return err
}

// IsInteger reports whether t is SMALLINT, INTEGER or BIGINT.
func (t Type) IsInteger() bool { return t.Kind >= SmallInt && t.Kind <= BigInt }

// IsFloat reports whether t is REAL or DOUBLE.
func (t Type) IsFloat() bool { return t.Kind == Real || t.Kind == Double }

// IsNumber reports whether t is an integer, a decimal or a float.
func (t Type) IsNumber() bool { return t.Kind >= SmallInt && t.Kind <= Double }

// IsTime reports whether t is a date or a timestamp.
func (t Type) IsTime() bool { return t.Kind >= Date }

// Width returns the bytes of one value in memory; 0 for text and for bit-packed booleans.
func (t Type) Width() int {
	return [...]int{SmallInt: 2, Integer: 4, BigInt: 8, Decimal: 16, Real: 4, Double: 8, Date: 4, Timestamp: 8, TimestampNano: 8}[t.Kind]
}

// Holds reports whether n is in the range of t, which is stored as an integer.
func (t Type) Holds(n int64) bool {
	shift := 64 - 8*t.Width()
	return n<<shift>>shift == n
}

// TickNanos returns the nanoseconds that one unit of a date or a timestamp stands for.
func (t Type) TickNanos() int64 {
	return [...]int64{Date: secondsPerDay * 1e9, Timestamp: 1e3, TimestampNano: 1}[t.Kind]
}
