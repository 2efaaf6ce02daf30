package plan

import (
	"slices"
	"strings"
	"time"

	"github.com/penstockdb/penstock/catalog"
	"github.com/penstockdb/penstock/internal/ast"
	"github.com/penstockdb/penstock/internal/contents"
	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/physical"
)

func (b *binder) alter(s *ast.Alter) error {
	if s.Database != nil {
		return b.alterDatabase(s.Database)
	}
	if s.AddColumn != nil || s.DropColumn != nil || s.RenameColumn != nil || s.RenameTo != nil {
		return b.redefine(s)
	}
	t, err := b.writable(s.Table)
	if err != nil {
		return err
	}
	if s.Move != nil {
		return b.movePartition(t, s.Move)
	}
	return b.dropPartition(t, s.DropPartition)
}

func (b *binder) alterDatabase(s *ast.Set) error {
	b.plan.Statement = "ALTER DATABASE"
	name := fold(s.Name)
	if name != "history" && name != "grace" {
		return b.src.Locate(s.Name.Offset, errs.Unknown("database setting", s.Name.Text, []string{"history", "grace"}))
	}
	v, err := b.constant(s.Value)
	if err != nil {
		return err
	}
	keep, ok := physical.ParseDuration(v.String())
	if strings.EqualFold(v.String(), "off") {
		keep, ok = 0, true
	}
	if !ok || keep%time.Millisecond != 0 {
		return b.refuse(s.Value.Offset(), name+" cannot be "+v.Literal(), "give a time such as '7 days' or '12 hours', or 'off'")
	}
	if name == "grace" {
		b.plan.Grace = &keep
	} else {
		b.plan.History = &keep
	}
	return nil
}

func (b *binder) dropPartition(t *catalog.Table, s *ast.Spec) error {
	b.plan.Statement = "ALTER TABLE " + t.Name + " DROP PARTITION"
	if s.Levels == nil {
		return b.refuse(s.Pos.Offset, "this names no partition", "give a value, as in (year = 2026)")
	}
	spec, err := b.spec(t, s)
	if err != nil {
		return err
	}
	partitions, err := b.picked(t, spec)
	claimed := slices.ContainsFunc(partitions, func(p contents.Partition) bool { return p.Handle != "" })
	b.plan.DropPartitions, b.plan.Reads = &physical.DropPartitions{Table: t, Spec: spec, Claimed: claimed}, append(b.plan.Reads, t.ID)
	return err
}

// picked is partitions with a warning if a spec matches none, which is more often a slip than not.
func (b *binder) picked(t *catalog.Table, spec catalog.Spec) ([]contents.Partition, error) {
	partitions, err := b.partitions(t, spec)
	if err == nil && len(partitions) == 0 && len(spec) > 0 {
		b.warn("no partition of %s matches; SHOW PARTITIONS FROM %s lists them", t.Name, t.Name)
	}
	return partitions, err
}
