package operators

import (
	"github.com/penstockdb/penstock/catalog"
	"github.com/penstockdb/penstock/exec"
	"github.com/penstockdb/penstock/internal/physical"
	"github.com/penstockdb/penstock/internal/types"
	"github.com/penstockdb/penstock/internal/vec"
)

// vacuum has storage sweep, and is the source of its report.
type vacuum struct {
	run *run
	*physical.Vacuum
}

func (*vacuum) Slices(*exec.Task) (int, error) { return 1, nil }

func (v *vacuum) Read(t *exec.Task, push exec.Push) error {
	var only catalog.ID
	if v.Table != nil {
		only = v.Table.ID
	}
	swept, warnings, err := v.run.Snapshot.Vacuum(t.Ctx, only, v.DryRun)
	if err != nil {
		return err
	}
	v.run.result.Warnings = append(v.run.result.Warnings, warnings...)
	rows := vec.BatchOf(v.Fields)
	for _, f := range swept {
		rows.Append(types.TextValue(f.Path), types.IntValue(types.BigInt, f.Bytes), types.TextValue(string(f.Fate)), types.TextValue(f.Reason))
	}
	return push(rows)
}
