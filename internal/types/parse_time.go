package types

import (
	"math"
	"math/bits"
	"regexp"
	"sync"
)

const (
	secondsPerDay = 86400
	// The years 1 to 9999, which are those that four digits can spell.
	minSecond = -62135596800
	maxSecond = 253402300799
)

var (
	notTime   = &Misfit{"", "write dates as 2024-01-05 and times as 2024-01-05T10:00:00Z"}
	noSuchDay = &Misfit{"the calendar has no such day or time", "correct the value"}
	ambiguous = &Misfit{"the order of day and month is ambiguous", "write dates as 2024-01-05; DATEFORMAT and TIMESTAMPFORMAT take only the epoch formats"}
	bareCount = &Misfit{"it is a bare number", "if it counts from 1970, add DATEFORMAT or TIMESTAMPFORMAT with 'epoch_s', 'epoch_ms', 'epoch_us' or 'epoch_ns'"}
	notCount  = &Misfit{"it is not a count since 1970", "drop the epoch format if the file holds dates"}
	farTime   = &Misfit{"it is out of range", "years run from 1 to 9999, and for TIMESTAMP(9) from 1678 to 2261; check the unit of an epoch format"}

	slashDate = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\d\d?[/-]\d\d?[/-]\d\d`) })
)

// ParseTime reads an ISO 8601 date, with an optional time and offset, as a value of type t.
func ParseTime(b []byte, t Type) (int64, *Misfit) {
	if len(b) < 10 || b[4] != '-' || b[7] != '-' {
		return 0, notISO(b)
	}
	century, year, month, day := pair(b[0], b[1]), pair(b[2], b[3]), pair(b[5], b[6]), pair(b[8], b[9])
	if century|year|month|day < 0 {
		return 0, notTime
	}
	year += 100 * century
	if month < 1 || month > 12 || day < 1 || day > DaysIn(year, month) {
		return 0, noSuchDay
	}
	seconds := DaysSince1970(year, month, day) * secondsPerDay
	if len(b) == 10 {
		return ticks(seconds, 0, t)
	}
	clock, nanos, rest, misfit := parseClock(b[10:])
	if misfit != nil {
		return 0, misfit
	}
	offset, ok := parseOffset(rest)
	if !ok {
		return 0, notTime
	}
	if t.Kind == Date {
		offset = 0 // local midnight names its own day
	}
	return ticks(seconds+clock-offset, nanos, t)
}

func notISO(b []byte) *Misfit {
	if _, misfit := ParseDecimal(b, DecimalOf(MaxPrecision, 9)); misfit == nil {
		return bareCount
	}
	if slashDate().Match(b) {
		return ambiguous
	}
	return notTime
}

// pair returns the value of two digits, or -1.
func pair(a, b byte) int64 {
	a, b = a-'0', b-'0'
	if a > 9 || b > 9 {
		return -1
	}
	return int64(a)*10 + int64(b)
}

// parseClock reads "T10:00", with optional seconds and their fraction.
func parseClock(b []byte) (seconds, nanos int64, rest []byte, _ *Misfit) {
	if len(b) < 6 || (b[0] != 'T' && b[0] != ' ' && b[0] != 't') || b[3] != ':' {
		return 0, 0, nil, notTime
	}
	hour, minute, second := pair(b[1], b[2]), pair(b[4], b[5]), int64(0)
	if b = b[6:]; len(b) >= 3 && b[0] == ':' {
		second, b = pair(b[1], b[2]), b[3:]
		if len(b) > 1 && b[0] == '.' && b[1]-'0' <= 9 {
			i := 1
			for ; i < len(b) && b[i]-'0' <= 9; i++ {
				if i < len(digitNanos) {
					nanos += int64(b[i]-'0') * digitNanos[i]
				} else if b[i] != '0' {
					return 0, 0, nil, TooFine
				}
			}
			b = b[i:]
		}
	}
	switch {
	case hour|minute|second < 0:
		return 0, 0, nil, notTime
	case hour > 23 || minute > 59 || second > 59:
		return 0, 0, nil, noSuchDay
	}
	return hour*3600 + minute*60 + second, nanos, b, nil
}

var digitNanos = [...]int64{1e9, 1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 100, 10, 1}

// parseOffset reads nothing, Z, UTC, +02, +0200 or +02:00 as seconds east of Greenwich.
func parseOffset(b []byte) (int64, bool) {
	if len(b) > 1 && b[0] == ' ' {
		b = b[1:]
	}
	if len(b) < 3 || (b[0] != '+' && b[0] != '-') {
		return 0, len(b) == 0 || string(b) == "Z" || string(b) == "z" || string(b) == "UTC"
	}
	hours, minutes := pair(b[1], b[2]), int64(0)
	if len(b) == 5 || len(b) == 6 && b[3] == ':' {
		minutes = pair(b[len(b)-2], b[len(b)-1])
	} else if len(b) != 3 {
		return 0, false
	}
	offset := hours*3600 + minutes*60
	if b[0] == '-' {
		offset = -offset
	}
	return offset, hours|minutes >= 0 && hours <= 23 && minutes <= 59
}

// ticks converts an instant, with nanos from 0 to a second, to the unit of t without rounding.
func ticks(seconds, nanos int64, t Type) (int64, *Misfit) {
	switch {
	case seconds < minSecond || seconds > maxSecond:
		return 0, farTime
	case t.Kind == Timestamp && nanos%1000 != 0:
		return 0, TooFine
	case t.Kind == Timestamp:
		return seconds*1e6 + nanos/1000, nil
	case t.Kind == Date && (nanos != 0 || seconds%secondsPerDay != 0):
		return 0, NotMidnight
	case t.Kind == Date:
		return seconds / secondsPerDay, nil
	case seconds < math.MinInt64/1_000_000_000 || seconds >= math.MaxInt64/1_000_000_000:
		return 0, farTime
	}
	return seconds*1e9 + nanos, nil
}

// Epoch is the unit of a count since 1970, as the digits that it has after the second.
type Epoch int

// Epochs are the epoch formats by name.
var Epochs = map[string]Epoch{"epoch_s": 0, "epoch_ms": 3, "epoch_us": 6, "epoch_ns": 9}

// Parse reads a count, which may have a fraction, as a value of type t.
func (e Epoch) Parse(b []byte, t Type) (int64, *Misfit) {
	if n, misfit := ParseInt(b, Of(BigInt)); misfit == nil {
		return e.Ticks(n, t)
	}
	nanos, misfit := ParseDecimal(b, DecimalOf(MaxPrecision, 9-int(e)))
	size := nanos.Abs()
	switch {
	case misfit == HasFraction:
		return 0, TooFine
	case misfit == OutOfRange || size.HighBits() >= 1e9/2: // the seconds would not fit 63 bits
		return 0, farTime
	case misfit != nil:
		return 0, notCount
	}
	// Nanoseconds outgrow 64 bits in 2262, long before a TIMESTAMP ends.
	seconds, rest := bits.Div64(uint64(size.HighBits()), size.LowBits(), 1e9)
	switch {
	case nanos.Sign() >= 0:
		return ticks(int64(seconds), int64(rest), t)
	case rest == 0:
		return ticks(-int64(seconds), 0, t)
	}
	return ticks(-int64(seconds)-1, 1e9-int64(rest), t)
}

// Ticks converts a count to the unit of t without rounding.
func (e Epoch) Ticks(n int64, t Type) (int64, *Misfit) {
	perSecond := digitNanos[9-e]
	seconds, rest := n/perSecond, n%perSecond
	if rest < 0 {
		seconds, rest = seconds-1, rest+perSecond
	}
	return ticks(seconds, rest*digitNanos[e], t)
}
