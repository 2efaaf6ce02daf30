package storage

import (
	"fmt"
	"slices"
	"strings"

	"github.com/penstockdb/penstock/catalog"
	"github.com/penstockdb/penstock/internal/delta"
	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/pq"
)

const rewriteHint = "an UPDATE of every row, such as SET c = c, rewrites the files; on an exported table, put it after the ALTER in one transaction"

// fitsDelta refuses a state of a table that a Delta reader would misread. was is one that fits, or empty,
// and added is the segments since. It runs at the commit, so that one transaction can alter a table and
// then rewrite its files.
func (s *Store) fitsDelta(was, t *table, added []Segment) error {
	refuse := func(column, hint, format string, args ...any) *errs.Error {
		state := "cannot be exported to Delta"
		if was.Schema != nil {
			state = "is exported to Delta, which cannot follow this change"
		}
		message := fmt.Sprintf("table %s %s: %s", errs.Quote(t.Schema.Name), state, fmt.Sprintf(format, args...))
		return &errs.Error{Code: errs.Bind, Message: message, Hint: hint, Table: t.Schema.Name, Column: column}
	}
	for _, c := range t.Schema.Columns {
		if !delta.Holds(c.Type) {
			return refuse(c.Name, "use TIMESTAMP, which keeps microseconds", "column %s is %s, a type that Delta lacks", errs.Quote(c.Name), c.Type)
		}
	}
	for i := range added {
		switch segment := &added[i]; {
		case segment.Handle() != "":
			e := refuse("", "an exported table keeps all its rows local; see MOVE PARTITION ... TO LOCAL", "its rows at %s are in no file that a Delta reader can open", errs.Quote(segment.Handle()))
			e.Partition, e.Handle = segment.Partition, segment.Handle()
			return e
		case !strings.HasPrefix(segment.Path, t.Folder+"/"): // it lost a race for that folder as it was created
			return refuse("", rewriteHint, "the file %s is outside its folder", segment.Path)
		}
	}
	columns := newlyNamed(was.Schema, t.Schema)
	if columns == nil {
		return nil
	}
	segments, err := s.segmentsBeyond(t, &table{})
	if err != nil {
		return err
	}
	for i := range segments {
		file, err := (&Snapshot{store: s}).Open(&segments[i])
		if err != nil {
			return err
		}
		stored := file.Columns()
		file.Close()
		for _, c := range columns {
			if why := misread(c, stored); why != "" {
				return refuse(c.Name, rewriteHint, "column %s %s", errs.Quote(c.Name), why)
			}
		}
	}
	return nil
}

// newlyNamed returns the columns that some file may not hold under their names. was may be nil.
func newlyNamed(was, t *catalog.Table) (columns []catalog.Column) {
	if t.Revision == 0 {
		return nil
	}
	if was == nil {
		return t.Columns
	}
	for _, c := range t.Columns {
		if at := was.Position(c.ID); at < 0 || was.Columns[at].Name != c.Name {
			columns = append(columns, c)
		}
	}
	return columns
}

// misread returns why a reader that goes by name gets other values for a column of a file than one that
// goes by id, or "".
func misread(c catalog.Column, stored []pq.Column) string {
	at, found := slices.BinarySearchFunc(stored, int32(c.ID), func(s pq.Column, id int32) int { return int(s.ID - id) })
	switch {
	case found && stored[at].Name == c.Name:
	case found:
		return "is called " + errs.Quote(stored[at].Name) + " in older files, and Delta finds a column by its name"
	case c.Initial != nil:
		return "is not in older files, where Delta would read NULL and not its DEFAULT"
	case slices.ContainsFunc(stored, func(s pq.Column) bool { return catalog.Fold(s.Name) == catalog.Fold(c.Name) }):
		return "has the name of another column in older files, whose values Delta would read"
	}
	return ""
}
