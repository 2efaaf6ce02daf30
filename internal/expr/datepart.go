package expr

import (
	"slices"
	"strings"

	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/types"
	"github.com/penstockdb/penstock/internal/vec"
)

// part is a unit of time, or another field that extract reads.
type part int

// The units come first, from the shortest.
const (
	microsecond part = iota
	millisecond
	second
	minute
	hour
	day
	week
	month
	quarter
	year
	dayOfWeek
	isoDayOfWeek
	dayOfYear
	isoYear
	epoch
)

var partNames = []string{
	"microsecond", "millisecond", "second", "minute", "hour", "day", "week", "month", "quarter", "year",
	"dow", "isodow", "doy", "isoyear", "epoch",
}

const microsPerDay = 86400e6

// partMicros has the length of each unit that has a fixed one.
var partMicros = [...]int64{1, 1e3, 1e6, 60e6, 3600e6, microsPerDay, 7 * microsPerDay}

var (
	date      = types.Of(types.Date)
	timestamp = types.Of(types.Timestamp)
	bigint    = types.Of(types.BigInt)
	double    = types.Of(types.Double)
)

// partNamed finds a part, up to the last one allowed, by its singular or its plural.
func partNamed(name string, last part) (part, error) {
	i := slices.Index(partNames[:last+1], strings.TrimSuffix(strings.ToLower(name), "s"))
	if i < 0 {
		e := errs.New(errs.Bind, "%s is not a unit of time here", errs.Quote(name))
		return 0, errs.Hinted(e, "write one of %s", strings.Join(partNames[:last+1], ", "))
	}
	return part(i), nil
}

// partOfTime checks the arguments (part, time), and spells the part in one way.
func partOfTime(op Op, args []*Expr, last part) (p part, err error) {
	if len(args) != 2 || args[0].Type != text || !args[1].Type.IsTime() && !untyped(args[1]) {
		return 0, mismatch(op, args)
	}
	if args[0].op != constant {
		return 0, errs.Hinted(errs.New(errs.Bind, "the part of %s must be a constant", op), "write one such as 'month'")
	}
	if p, err = partNamed(args[0].value.Text, last); err != nil {
		return 0, err
	}
	if args[0] = Constant(types.TextValue(partNames[p])); untyped(args[1]) {
		args[1], err = convert(args[1], timestamp)
	}
	return p, err
}

// floorDiv divides by a positive number, toward minus infinity.
func floorDiv(a, b int64) int64 { return a/b + a%b>>63 }

func floorMod(a, b int64) int64 { return a%b + a%b>>63&b }

// daysOf sets days to the day that each time falls on. Each type has a loop, since dividing by a
// constant is several times as fast.
func daysOf(days []int64, times *vec.Vector) []int64 {
	days = vec.Resize(days, times.Len)
	switch times.Type.Kind {
	case types.Date:
		vec.Convert(days, vec.Values[int32](times))
	case types.Timestamp:
		for i, n := range vec.Values[int64](times) {
			days[i] = floorDiv(n, microsPerDay)
		}
	default:
		for i, n := range vec.Values[int64](times) {
			days[i] = floorDiv(n, 1e3*microsPerDay)
		}
	}
	return days
}

// microsOf sets micros to the microsecond that each time falls in.
func microsOf(micros []int64, times *vec.Vector) []int64 {
	micros = vec.Resize(micros, times.Len)
	switch times.Type.Kind {
	case types.Date:
		for i, n := range vec.Values[int32](times) {
			micros[i] = int64(n) * microsPerDay
		}
	case types.Timestamp:
		copy(micros, vec.Values[int64](times))
	default:
		for i, n := range vec.Values[int64](times) {
			micros[i] = floorDiv(n, 1e3)
		}
	}
	return micros
}

// sinceMonday counts the days since the last Monday. 1970 began on a Thursday.
func sinceMonday(days int64) int64 { return floorMod(days+3, 7) }

func bindDateTrunc(op Op, args []*Expr) (*Expr, error) {
	unit, err := partOfTime(op, args, year)
	if err != nil {
		return nil, err
	}
	return node(op, timestamp, args, strict(func(out *vec.Vector, args []*vec.Vector, _ *scratch) *Fault {
		results := vec.Values[int64](out)
		if unit < day {
			for i, n := range microsOf(results, args[1]) {
				results[i] = n - floorMod(n, partMicros[unit])
			}
			return nil
		}
		for i, days := range daysOf(results, args[1]) {
			if unit == week {
				days -= sinceMonday(days)
			} else if unit > week {
				switch y, m, d := types.Civil(days); unit {
				case month:
					days -= d - 1
				case quarter:
					days = types.DaysSince1970(y, m-(m-1)%3, 1)
				default:
					days = types.DaysSince1970(y, 1, 1)
				}
			}
			results[i] = days * microsPerDay
		}
		return nil
	}))
}

func bindExtract(op Op, args []*Expr) (*Expr, error) {
	p, err := partOfTime(op, args, epoch)
	if err != nil {
		return nil, err
	}
	if p == epoch {
		return node(op, double, args, strict(extractEpoch))
	}
	return node(op, bigint, args, strict(func(out *vec.Vector, args []*vec.Vector, _ *scratch) *Fault {
		if results := vec.Values[int64](out); p < day {
			extractClock(p, microsOf(results, args[1]))
		} else {
			extractCalendar(p, daysOf(results, args[1]))
		}
		return nil
	}))
}

func extractEpoch(out *vec.Vector, args []*vec.Vector, s *scratch) *Fault {
	results, tick := vec.Values[float64](out), float64(args[1].Type.TickNanos())
	for i, n := range args[1].Ordinals(&s.ordinals[0]) {
		results[i] = float64(n) * max(1, tick/1e9) / max(1, 1e9/tick)
	}
	return nil
}

// extractClock replaces each count of microseconds by its part.
func extractClock(p part, values []int64) {
	for i, n := range values {
		switch n = floorMod(n, microsPerDay); p {
		case hour:
			values[i] = n / 3600e6
		case minute:
			values[i] = n / 60e6 % 60
		default:
			values[i] = n % 60e6 / partMicros[p]
		}
	}
}

// extractCalendar replaces each count of days by its part.
func extractCalendar(p part, values []int64) {
	for i, days := range values {
		if p == week || p == isoYear {
			days += 3 - sinceMonday(days) // a week belongs to the year of its Thursday
		}
		switch y, m, d := types.Civil(days); p {
		case year, isoYear:
			values[i] = y
		case quarter:
			values[i] = (m + 2) / 3
		case month:
			values[i] = m
		case day:
			values[i] = d
		case week:
			values[i] = (days-types.DaysSince1970(y, 1, 1))/7 + 1
		case dayOfYear:
			values[i] = days - types.DaysSince1970(y, 1, 1) + 1
		case dayOfWeek:
			values[i] = sinceMonday(days + 1)
		default:
			values[i] = sinceMonday(days) + 1
		}
	}
}
