package physical

import (
	"github.com/penstockdb/penstock/internal/types"
	"github.com/penstockdb/penstock/internal/vec"
)

// FileFormat is how COPY spells rows.
type FileFormat string

// The formats, as a plan shows them.
const (
	CSVFile     FileFormat = "CSV"
	JSONLFile   FileFormat = "JSON Lines"
	ParquetFile FileFormat = "Parquet"
)

// WriteFile writes its rows to one file outside the database, and then gives a row that tells of it.
// In Parquet, the rows of a slice become a row group.
type WriteFile struct {
	Name           string // as the statement spelled it
	Format         FileFormat
	EscapeFormulas bool
	Fields         []vec.Field
	Report         []vec.Field
}

// Describe implements Node.
func (w *WriteFile) Describe() (name, detail string) {
	if detail = types.TextValue(w.Name).Literal() + " as " + string(w.Format); w.EscapeFormulas {
		detail += ", escaping formulas"
	}
	return "WriteFile", detail
}
