package physical

import (
	"github.com/penstockdb/penstock/internal/convert"
	"github.com/penstockdb/penstock/internal/errs"
)

// InferTypes finds out what else than text each column of its rows could be.
type InferTypes struct {
	Columns  int
	Spelling convert.Spelling
}

// Describe implements Node.
func (n *InferTypes) Describe() (name, detail string) {
	return "InferTypes", errs.Count(n.Columns, "column")
}

// Findings is what a plan that ends in InferTypes found.
type Findings struct {
	Columns []convert.Profile
	Filler  int64 // rows that are delimiters alone
}
