package penstock

import (
	"github.com/penstockdb/penstock/internal/types"
	"github.com/penstockdb/penstock/internal/vec"
)

// Receipt is what a statement wrote.
type Receipt struct {
	Table string
	// Version is the version that the write became. It is 0 if nothing was committed, as inside
	// a transaction, whose version comes with its commit.
	Version int64

	RowsRead     int64 // RowsLoaded plus RowsRejected
	RowsLoaded   int64
	RowsRejected int64
	LinesSkipped int64 // empty lines, comments, filler, and those that SKIP passed over
	Bytes        int64 // of text, after decompression
	Slices       int64
	Partitions   int // the workers that shared the slices

	// Warnings are what deserves a look though the statement succeeded.
	Warnings []string
}

// loadRow returns the receipt of a load as a result.
func (r *Receipt) loadRow() ([]vec.Field, *vec.Batch) {
	var fields []vec.Field
	var row []types.Value
	add := func(name string, v types.Value) {
		fields, row = append(fields, vec.Field{Name: name, Type: v.Type}), append(row, v)
	}
	count := func(n int64) types.Value { return types.IntValue(types.BigInt, n) }
	version := count(r.Version)
	version.Valid = r.Version != 0
	add("table", types.TextValue(r.Table))
	add("version", version)
	add("rows_read", count(r.RowsRead))
	add("rows_loaded", count(r.RowsLoaded))
	add("rows_rejected", count(r.RowsRejected))
	add("lines_skipped", count(r.LinesSkipped))
	add("bytes", count(r.Bytes))
	add("slices", count(r.Slices))
	add("partitions", count(int64(r.Partitions)))
	batch := vec.BatchOf(fields)
	batch.Append(row...)
	return fields, batch
}
