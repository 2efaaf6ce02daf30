package operators

import (
	"github.com/penstockdb/penstock/exec"
	"github.com/penstockdb/penstock/internal/vec"
)

// idle gives a sink or a part the methods in which it has nothing to do.
type idle struct{}

func (idle) Push(*exec.Task, *vec.Batch) error { return nil }
func (idle) Seal(*exec.Task) error             { return nil }
func (idle) Merge(*exec.Task) error            { return nil }
func (idle) Finish(*exec.Task) error           { return nil }
func (idle) Close()                            {}
