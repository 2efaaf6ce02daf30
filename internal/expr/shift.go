package expr

import (
	"slices"

	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/types"
	"github.com/penstockdb/penstock/internal/vec"
)

// Later and Earlier move a time. No value is an INTERVAL, so their arguments are the time, the text
// of the interval, and any factors of it, which binding makes one.
const (
	Later   Op = "+ INTERVAL"
	Earlier Op = "- INTERVAL"
)

func bindShift(op Op, args []*Expr) (_ *Expr, err error) {
	if len(args) == 2 {
		args = append(args, Constant(types.IntValue(types.BigInt, 1)))
	}
	for ; len(args) > 3; args = slices.Delete(args, 3, 4) {
		if args[2], err = bindArithmetic("*", []*Expr{args[2], args[3]}); err != nil {
			return nil, err
		}
	}
	switch {
	case !args[0].Type.IsTime() && !untyped(args[0]):
		return nil, errs.Hinted(errs.New(errs.Bind, "an INTERVAL moves a DATE or a TIMESTAMP, but %s is of type %s", args[0], args[0].Type), "cast it")
	case !untyped(args[1]) || varies(args[1]):
		return nil, errs.Hinted(errs.New(errs.Bind, "the text of an INTERVAL must be a constant"), "for a count that varies, write INTERVAL (n) DAY")
	case !args[2].Type.IsNumber() && !untyped(args[2]):
		return nil, errs.New(errs.Bind, "an INTERVAL needs a whole number, but %s is of type %s", args[2], args[2].Type)
	}
	t := timestamp
	if args[0].Type.Kind == types.TimestampNano {
		t = args[0].Type
	}
	for i, to := range []types.Type{t, text, bigint} {
		if args[i], err = convert(args[i], to); err != nil {
			return nil, err
		}
	}
	var by interval
	if spelled := args[1].value; spelled.Valid {
		if by, err = parseInterval(spelled.Text); err != nil {
			return nil, err
		}
	}
	if op == Earlier {
		by = interval{-by.months, -by.micros}
	}
	return node(op, t, args, strict(func(out *vec.Vector, args []*vec.Vector, _ *scratch) *Fault {
		results, perMicro := vec.Values[int64](out), 1e3/t.TickNanos()
		low, high := t.TickRange()
		low, high, most := low/perMicro, high/perMicro, by.mostTimes()
		for row := range results {
			micros, nanos, times := integerAt(args[0], row), int64(0), integerAt(args[2], row)
			if perMicro > 1 {
				micros, nanos = floorDiv(micros, 1e3), floorMod(micros, 1e3)
			}
			micros, ok := addMonths(micros, by.months*times)
			micros += by.micros * times
			if (!ok || times < -most || times > most || micros < low || micros > high) && !out.IsNull(row) {
				return outOfTime(row, onRow(op, args, row), t)
			}
			results[row] = micros*perMicro + nanos
		}
		return nil
	}))
}

// mostTimes returns how often v fits in the longest interval.
func (v interval) mostTimes() int64 {
	most := mostMicros / max(v.micros, -v.micros, 1)
	if v.months != 0 {
		return min(most, mostMonths/max(v.months, -v.months))
	}
	return most
}

// addMonths keeps the day of the month, or takes the last if the new month is too short.
func addMonths(micros, months int64) (_ int64, ok bool) {
	if months == 0 {
		return micros, true
	}
	y, m, d := types.Civil(floorDiv(micros, microsPerDay))
	months += 12*y + m - 1
	if months < 0 || months >= mostMonths+12 {
		return 0, false
	}
	y, m = months/12, months%12+1
	return types.DaysSince1970(y, m, min(d, types.DaysIn(y, m)))*microsPerDay + floorMod(micros, microsPerDay), true
}

func outOfTime(row int, operation string, t types.Type) *Fault {
	e := errs.New(errs.Value, "%s is out of the range of %s", operation, t)
	return &Fault{row, errs.Hinted(e, "years run from 1 to 9999, and for TIMESTAMP(9) from 1678 to 2261")}
}

// bindDayArithmetic adds days to a DATE, or counts those between two.
func bindDayArithmetic(op Op, args []*Expr) (_ *Expr, err error) {
	if op == "+" && args[1].Type == date && args[0].Type != date {
		args[0], args[1] = args[1], args[0]
	}
	a, b := args[0], args[1]
	switch {
	case a.Type == date && (op == "+" || op == "-") && (b.Type.IsInteger() || b.Type.Kind == types.Null):
		if args[1], err = convert(b, bigint); err != nil {
			return nil, err
		}
		sign := 1 - 2*int64(bit(op == "-"))
		return node(op, date, args, strict(combine(op, func(day int32, n int64) (int32, outcome) {
			moved := int64(day) + sign*n // if this wraps around, it lands far out of range
			return int32(moved), overflowIf(moved < types.MinDay || moved > types.MaxDay)
		})))
	case op == "-" && (a.Type == date || untyped(a)) && (b.Type == date || untyped(b)):
		if _, err = unify(op, args); err != nil {
			return nil, err
		}
		return node(op, bigint, args, strict(daysBetween))
	}
	hint := "move a time with an INTERVAL, as in t + INTERVAL '1 day'"
	if op == "-" && a.Type.IsTime() && b.Type.IsTime() {
		hint = "no column holds an INTERVAL; for seconds write extract(epoch FROM a) - extract(epoch FROM b), and for days a::DATE - b::DATE"
	}
	return nil, errs.Hinted(errs.From(mismatch(op, args)), "%s", hint)
}

func daysBetween(out *vec.Vector, args []*vec.Vector, _ *scratch) *Fault {
	results, a, b := vec.Values[int64](out), vec.Values[int32](args[0]), vec.Values[int32](args[1])
	for row := range results {
		results[row] = int64(a[row&stride(args[0])]) - int64(b[row&stride(args[1])])
	}
	return nil
}
