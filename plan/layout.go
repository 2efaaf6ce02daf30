package plan

import (
	"io"
	"slices"
	"strings"

	"github.com/penstockdb/penstock/catalog"
	"github.com/penstockdb/penstock/internal/ast"
	"github.com/penstockdb/penstock/internal/csv"
	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/input"
	"github.com/penstockdb/penstock/internal/physical"
)

const (
	headerWithin = 20 // lines
	mostFields   = 2 * catalog.MaxColumns
)

// layout is one reading of how a file starts.
type layout struct {
	dialect csv.Dialect
	above   []csv.Record // the titles
	first   csv.Record   // the header, or without one the first row
}

// layoutFinder settles what the options leave open about a file. It returns nil if it cannot tell.
type layoutFinder func(*csv.Head) (*layout, error)

// openInputs finds the files of a load, and reads how each starts.
func (b *binder) openInputs(paths []ast.Text, o *loadOptions, find layoutFinder) (inputs []physical.CSVInput, _ error) {
	for _, path := range paths {
		files, err := b.find(path)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if file.Pipe && slices.ContainsFunc(inputs, func(in physical.CSVInput) bool { return in.Name == file.Name }) {
				return nil, b.refuse(path.Offset(), errs.Quote(file.Name)+" can be read only once", "name it once")
			}
			in, err := b.openInput(file, o, find)
			if err != nil {
				e := errs.From(err)
				e.File = file.Name
				return nil, e
			}
			inputs = append(inputs, in)
		}
	}
	return inputs, nil
}

func (b *binder) openInput(file input.File, o *loadOptions, find layoutFinder) (in physical.CSVInput, err error) {
	if in.File, err = b.Inputs.Identify(file, o.encoding); err != nil {
		return in, err
	}
	var l *layout
	err = b.peek(in.File, func(r io.Reader) (err error) {
		head := csv.ReadHead(r, o.skip)
		l, err = find(&head)
		return err
	})
	if err != nil {
		return in, err
	}
	skip := o.skip
	if in.Dialect = o.dialect; l != nil {
		if in.Dialect, in.First = l.dialect, l.first.Fields; l.above != nil {
			skip = l.first.Line
		}
		b.warnOfTitles(&in, l, o)
	}
	in.Dialect.Encoding = in.Encoding.Name
	return in, b.peek(in.File, func(r io.Reader) (err error) {
		in.Preamble, err = csv.ReadPreamble(r, &in.Dialect, skip, o.header, mostFields)
		return err
	})
}

func (b *binder) peek(file input.File, read func(io.Reader) error) error {
	r, err := b.Inputs.Peek(file)
	if err != nil {
		return err
	}
	defer r.Close()
	return read(r)
}

// warnOfTitles tells of a skipped line that could have been a row or, where no table's names vouch
// for the header, the header.
func (b *binder) warnOfTitles(in *physical.CSVInput, l *layout, o *loadOptions) {
	for _, r := range l.above {
		line := strings.Join(r.Fields, l.dialect.Delimiter)
		if (o.infers() || len(r.Fields) == len(l.first.Fields) && filled(r) > min(1, filled(l.first)-1)) && !announces(r, l.dialect) {
			b.warn("%s: line %d is taken for the header, and %s above it for a title; SKIP n says so, or otherwise", in.Name, l.first.Line+1, errs.Quote(line))
			return
		}
	}
}

// announces reports whether a record is the sep= line of a spreadsheet.
func announces(r csv.Record, d csv.Dialect) bool {
	line := strings.Join(r.Fields, d.Delimiter)
	return len(line) == len("sep=;") && strings.EqualFold(line[:4], "sep=")
}

func filled(r csv.Record) (n int) {
	for _, field := range r.Fields {
		if strings.TrimSpace(field) != "" {
			n++
		}
	}
	return n
}

// dialects returns those that a file may have, the likeliest first.
func (o *loadOptions) dialects(head *csv.Head) (all []csv.Dialect) {
	delimiters := csv.Delimiters
	switch announced := head.Announced(); {
	case o.has("DELIMITER"):
		return []csv.Dialect{o.dialect}
	case announced != "" && o.header:
		delimiters = []string{announced}
	}
	for _, delimiter := range delimiters {
		d := o.dialect
		if d.Delimiter = delimiter; !d.Clashes() {
			all = append(all, d)
		}
	}
	return all
}

// layouts returns the readings of a file in one dialect: one for each record that may be its header.
func (o *loadOptions) layouts(head *csv.Head, d csv.Dialect) (all []*layout) {
	spaced := d
	if o.header && d.Spaces == csv.KeepSpaces {
		spaced.Spaces = csv.DropOneSpace
	}
	var above []csv.Record
	for r := range head.Records(spaced, mostFields) {
		if above != nil && (r.Line >= headerWithin || !o.header || o.has("SKIP")) {
			break
		}
		l := &layout{d, above, r}
		if r.Spaced {
			l.dialect = spaced
		}
		all, above = append(all, l), append(above, r)
	}
	return all
}

// byNames finds the record and the delimiter that name the most columns of a table. Of equals, the
// highest line wins, and then the likeliest delimiter.
func (o *loadOptions) byNames(t *catalog.Table) layoutFinder {
	columns := map[string]bool{}
	for _, c := range t.Columns {
		columns[physical.Loose(c.Name)] = true
	}
	return func(head *csv.Head) (best *layout, _ error) {
		if !o.header {
			if first := o.layouts(head, o.dialect); first != nil {
				return first[0], nil
			}
			return nil, nil
		}
		most := 0
		if o.columns != nil { // the header need name nothing, so one word in a row must not make it one
			most = len(o.columns) / 2
		}
		for _, d := range o.dialects(head) {
			for _, l := range o.layouts(head, d) {
				seen := map[string]bool{}
				for _, name := range l.first.Fields {
					if name = physical.Loose(name); columns[name] {
						seen[name] = true
					}
				}
				if n := len(seen); n > most || n == most && best != nil && l.first.Line < best.first.Line {
					best, most = l, n
				}
				if most == len(columns) && best != nil && best.above == nil {
					return best, nil
				}
			}
		}
		return best, nil
	}
}
