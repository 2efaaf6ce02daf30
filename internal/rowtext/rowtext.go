// Package rowtext spells rows as CSV or JSON Lines, for the command's output and for COPY.
package rowtext

import "github.com/penstockdb/penstock/internal/vec"

// Encoder appends rows to a buffer. It belongs to one worker, and no row's text depends on another's.
type Encoder interface {
	// Header appends what comes before all rows.
	Header(out []byte) []byte
	Row(out []byte, b *vec.Batch, row int) []byte
}
