package physical

import (
	"github.com/penstockdb/penstock/catalog"
	"github.com/penstockdb/penstock/internal/vec"
)

// DropPartitions removes the rows of the partitions that a spec picks.
type DropPartitions struct {
	Table *catalog.Table
	Spec  catalog.Spec
	// Claimed says that some of them are at a handle, so they go even if they have no rows.
	Claimed bool
}

// Local is the location of a partition that has no handle.
const Local = "local"

// Vacuum is the source that deletes the files that nothing needs, and gives a row for each.
type Vacuum struct {
	Table  *catalog.Table // nil for all
	DryRun bool
	Fields []vec.Field
}

// Describe implements Node.
func (v *Vacuum) Describe() (name, detail string) {
	if detail = "the database"; v.Table != nil {
		detail = v.Table.Name
	}
	if v.DryRun {
		detail += ", deleting nothing"
	}
	return "Vacuum", detail
}
