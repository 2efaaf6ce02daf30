package types

// Span is what is known of a column's values in some rows without reading them.
type Span struct {
	Nulls     bool  // some may be NULL
	Values    bool  // some may not be
	Low, High Value // enclose those that are not; NULL where there is no bound

	// Has, if set, rules out single values within the bounds, as a hash bucket does.
	Has func(Value) bool `json:"-"`
}

// AnySpan knows nothing. The zero Span has no rows.
var AnySpan = Span{Nulls: true, Values: true}

// SpanOf returns the span of one value.
func SpanOf(v Value) Span { return Span{Nulls: !v.Valid, Values: v.Valid, Low: v, High: v} }

// Union returns the span of the rows of both.
func (s Span) Union(o Span) Span {
	if !s.Values {
		s, o = o, s
	}
	s.Nulls, s.Has = s.Nulls || o.Nulls, nil
	if o.Values {
		if s.Low.Valid && (!o.Low.Valid || Compare(o.Low, s.Low) < 0) {
			s.Low = o.Low
		}
		if Compare(o.High, s.High) > 0 {
			s.High = o.High
		}
	}
	return s
}

// Meets reports whether the two may share a value.
func (s Span) Meets(o Span) bool {
	below := func(a, b Span) bool { return a.High.Valid && b.Low.Valid && Compare(a.High, b.Low) < 0 }
	lacks := func(a, b Span) bool {
		return a.Has != nil && b.Low.Valid && Compare(b.Low, b.High) == 0 && !a.Has(b.Low)
	}
	return s.Values && o.Values && !below(s, o) && !below(o, s) && !lacks(s, o) && !lacks(o, s)
}
