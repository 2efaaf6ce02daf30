package physical

import (
	"github.com/penstockdb/penstock/catalog"
	"github.com/penstockdb/penstock/internal/errs"
)

// Removal is a breaker: the stored rows that a statement deletes or replaces. Nodes that share one
// point at the same.
type Removal struct{ Table *catalog.Table }

// MarkRows adds rows to a removal, by the id that their scan gave them.
type MarkRows struct {
	Removal *Removal
	Column  int
}

// Describe implements Node.
func (m *MarkRows) Describe() (name, detail string) { return "MarkRows", "of " + m.Removal.Table.Name }

// RewriteFiles writes each file that has marked rows again without them. It encodes the row groups
// that its scan reads, and copies the others as bytes.
type RewriteFiles struct{ Removal *Removal }

// Describe implements Node.
func (r *RewriteFiles) Describe() (name, detail string) {
	return "RewriteFiles", r.Removal.Table.Name + " without the marked rows"
}

// InColumn says which column a value was meant for.
func InColumn(e *errs.Error, t *catalog.Table, column int) *errs.Error {
	e.Table, e.Column = t.Name, t.Columns[column].Name
	e.Message = "column " + e.Column + ": " + e.Message
	return e
}
