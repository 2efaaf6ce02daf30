package plan

import (
	"slices"
	"strconv"
	"strings"

	"github.com/penstockdb/penstock/internal/csv"
	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/physical"
)

const evenWithin = 100 // records

// byEvenness finds the layout of a file that has no table yet: the delimiter that splits the fewest
// of the first records otherwise than the rest.
func (o *loadOptions) byEvenness(head *csv.Head) (*layout, error) {
	var best []*layout // all that are as good
	var single *layout // for a file of one column
	fewest := evenWithin + 1
	for _, d := range o.dialects(head) {
		l, uneven := o.evenLayout(head, d)
		switch {
		case l == nil:
		case len(l.first.Fields) < 2:
			if single == nil || o.marksNumbers(single) {
				single = l
			}
		case uneven < fewest:
			best, fewest = []*layout{l}, uneven
		case uneven == fewest:
			best = append(best, l)
		}
	}
	if len(best) > 1 {
		best = slices.DeleteFunc(best, o.marksNumbers)
	}
	switch len(best) {
	case 0:
		return single, nil
	case 1:
		return best[0], nil
	}
	e := errs.New(errs.CSV, "%s split the first records equally well", physical.Join(best, " and ", func(l *layout) string { return errs.Quote(l.dialect.Delimiter) }))
	e.Line, e.Excerpt = best[0].first.Line+1, head.Excerpt(best[0].first.Line)
	return nil, errs.Hinted(e, "add %s", physical.Join(best, " or ", func(l *layout) string { return csv.DelimiterOption(l.dialect.Delimiter) }))
}

// marksNumbers reports whether the statement gives a layout's delimiter a place inside numbers.
func (o *loadOptions) marksNumbers(l *layout) bool {
	return l.dialect.Delimiter == o.spelling.Decimal || l.dialect.Delimiter == o.spelling.Thousands
}

// evenLayout reads a file in one dialect, and counts the records that are titles or not as wide as
// the first after those. It returns nil if there is no record.
func (o *loadOptions) evenLayout(head *csv.Head, d csv.Dialect) (_ *layout, uneven int) {
	layouts := o.layouts(head, d)
	if layouts == nil {
		return nil, 0
	}
	l := layouts[belowTitles(layouts, firstRecords(head, d))]
	for _, r := range firstRecords(head, l.dialect) {
		if r.Line < l.first.Line || len(r.Fields) < named(l.first.Fields) || len(r.Fields) > len(l.first.Fields) {
			uneven++
		}
	}
	return l, uneven
}

func firstRecords(head *csv.Head, d csv.Dialect) (records []csv.Record) {
	for r := range head.Records(d, mostFields) {
		if records = append(records, r); len(records) == evenWithin {
			break
		}
	}
	return records
}

// belowTitles returns which of the layouts has the header. A title fills at most half of the fields
// that a row does or, where an empty line sets it apart, at least fewer.
func belowTitles(layouts []*layout, records []csv.Record) int {
	counts, usual, full := map[int]int{}, 0, 0
	for _, r := range records {
		n := len(r.Fields)
		if counts[n]++; n > 0 && (usual == 0 || counts[n] >= counts[usual]) {
			usual = n
		}
	}
	for _, r := range records {
		if len(r.Fields) == usual {
			full = max(full, filled(r))
		}
	}
	first := -1
	for i, l := range layouts {
		// The first column may lack a name, as a data frame's index does.
		n, whole := filled(l.first), named(l.first.Fields) >= full && filled(l.first) >= full-1
		switch {
		case announces(l.first, l.dialect), l.first.Fields == nil:
		case whole && (first < 0 || l.first.Apart) && !allNumbers(l.first):
			return i
		case whole:
			return max(0, first)
		case first < 0 && 2*n > full:
			first = i
		}
	}
	return max(0, first)
}

func allNumbers(r csv.Record) bool {
	return !slices.ContainsFunc(r.Fields, func(field string) bool {
		_, err := strconv.ParseFloat(strings.TrimSpace(field), 64)
		return err != nil && field != ""
	})
}
