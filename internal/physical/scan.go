package physical

import (
	"github.com/penstockdb/penstock/catalog"
	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/expr"
	"github.com/penstockdb/penstock/internal/types"
)

// Scan reads some columns of a table's stored rows. A slice is a row group.
type Scan struct {
	Table   *catalog.Table
	Columns []catalog.Column

	// These let it skip rows, and it is never bound to.
	Wanted *expr.Expr  // only rows for which this holds matter
	Near   []Near      // only rows near any of these matter
	Joined []Joined    // only rows near all of these matter
	After  int64       // only segments that were added after this version matter
	Unless *KeySet     // nothing matters if this set's index is cached
	Only   *Compaction // only its inputs matter

	// Audited says that a row in the wrong partition is an error, and that a fault names its row.
	Audited bool

	// Marks adds a last column: an id of each row, by which MarkRows adds it to this removal.
	Marks *Removal
	// Without leaves out the rows of a removal.
	Without *Removal
	// Rewrites says that the slices are the row groups of the files that the removal touches, and that
	// only those that cannot be made from their stored pages are read.
	Rewrites bool

	positions map[catalog.ColumnID]int
}

// Near is the rows whose value in a column lies in the span of the first column of a set's new keys.
type Near struct {
	Set    *KeySet
	Column catalog.Column
}

// Joined is the rows whose value in a column lies in the span of one key of a join's side.
type Joined struct {
	Side   *JoinSide
	Key    int
	Column catalog.Column
}

// Read makes the scan read a column, and returns its position in the batch.
func (s *Scan) Read(c catalog.Column) int {
	if s.positions == nil {
		s.positions = map[catalog.ColumnID]int{}
	}
	if _, ok := s.positions[c.ID]; !ok {
		s.positions[c.ID], s.Columns = len(s.Columns), append(s.Columns, c)
	}
	return s.positions[c.ID]
}

// ReadAll makes a new scan read the columns of its table, in their order.
func (s *Scan) ReadAll() *Scan {
	for _, c := range s.Table.Columns {
		if c.Type.Kind != types.Null {
			s.Read(c)
		}
	}
	return s
}

// Position returns where a batch has the column at a position of the table, if the scan reads it.
func (s *Scan) Position(column int) (at int, read bool) {
	at, read = s.positions[s.Table.Columns[column].ID]
	return at, read
}

// Describe implements Node.
func (s *Scan) Describe() (name, detail string) {
	detail = s.Table.Name + List(catalog.Names(s.Columns))
	if s.Only != nil {
		detail += ", " + errs.Count(s.Only.Inputs().Files, "file")
	}
	if s.Without != nil {
		detail += ", without the marked rows"
	}
	if s.Audited && s.Table.PartitionBy != nil {
		detail += "; each row in its partition"
	}
	return "Scan", detail
}
