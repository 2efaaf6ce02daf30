package plan

import (
	"strings"

	"github.com/penstockdb/penstock/catalog"
	"github.com/penstockdb/penstock/internal/ast"
	"github.com/penstockdb/penstock/internal/contents"
	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/physical"
	"github.com/penstockdb/penstock/internal/types"
)

// movePartition plans a compaction of all of a partition's files, whose outputs go somewhere else.
func (b *binder) movePartition(t *catalog.Table, s *ast.Move) error {
	b.plan.Statement = "ALTER TABLE " + t.Name + " MOVE PARTITION"
	spec, err := b.spec(t, s.Spec)
	if err != nil {
		return err
	}
	to, err := b.handle(s.Handle)
	if err != nil {
		return err
	}
	partitions, err := b.partitions(t, spec)
	if scheme := t.Scheme(); err == nil && len(partitions) == 0 {
		if key, ok := scheme.KeyOf(spec); ok && to != "" {
			partitions = []contents.Partition{{Name: scheme.Name(key), Key: key}}
			b.warn("%s had no partition %s; it is now an empty one at %s", t.Name, scheme.Name(key), errs.Quote(to))
		} else {
			partitions, err = b.picked(t, spec)
		}
	}
	c := &physical.Compaction{Table: t, TargetBytes: b.TargetFileBytes, MoveTo: &to}
	for _, p := range partitions {
		moved := physical.CompactedPartition{Partition: p}
		for i := 0; i < len(p.Files) && p.Handle != to; i++ {
			if i == 0 || t.OrderBy != nil { // each file of such a table is sorted by itself
				moved.Runs = append(moved.Runs, nil)
			}
			last := &moved.Runs[len(moved.Runs)-1]
			*last = append(*last, i)
		}
		c.Partitions = append(c.Partitions, moved)
	}
	b.merge(c)
	return err
}

// handle returns "" for LOCAL, which has no expression.
func (b *binder) handle(e ast.Expr) (string, error) {
	if e == nil {
		return "", nil
	}
	v, err := b.constant(e)
	if err == nil && (!v.Valid || v.Type.Kind != types.Text || v.Text == "" || strings.EqualFold(v.Text, physical.Local)) {
		err = b.refuse(e.Offset(), v.Literal()+" cannot be a handle", "name one in quotes, as in TO 'east', or write TO LOCAL")
	}
	if err == nil && strings.Contains(v.Text, "://") {
		err = b.refuse(e.Offset(), "a handle is a name, and no address belongs in the database", "give the address with --remote NAME=grpc://ADDR, and write TO 'NAME'")
	}
	return v.Text, err
}
