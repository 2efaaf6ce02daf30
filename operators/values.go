package operators

import (
	"github.com/penstockdb/penstock/exec"
	"github.com/penstockdb/penstock/internal/vec"
)

// values is a source of rows that the plan holds.
type values struct{ rows *vec.Batch }

func (values) Slices(*exec.Task) (int, error)            { return 1, nil }
func (v values) Read(_ *exec.Task, push exec.Push) error { return push(v.rows) }
