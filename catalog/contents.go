package catalog

// Extent is how much some files hold.
type Extent struct {
	Files     int64 `json:"files"`
	RowGroups int64 `json:"row_groups"`
	Rows      int64 `json:"rows"`
	Bytes     int64 `json:"bytes"`
}

// Plus returns the extent of both.
func (e Extent) Plus(o Extent) Extent {
	return Extent{e.Files + o.Files, e.RowGroups + o.RowGroups, e.Rows + o.Rows, e.Bytes + o.Bytes}
}

// File is one of a table's files.
type File struct {
	Path      string // absolute
	Partition string
	Extent
}

// Touch is what a change did to the rows of a table, as far as constraints care.
type Touch struct {
	Table   ID
	Added   bool
	Removed bool
	Whole   bool // every row that the table now has was checked by this change
}
