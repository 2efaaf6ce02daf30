package plan

import (
	"github.com/penstockdb/penstock/catalog"
	"github.com/penstockdb/penstock/internal/ast"
	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/types"
)

// exportDelta leaves it to the commit to judge the table's columns and files, as every later one does.
func (b *binder) exportDelta(name ast.Name) error {
	t, err := b.table(name)
	if err != nil {
		return err
	}
	if t.Kind == catalog.External {
		return b.refuse(name.Offset, "table "+errs.Quote(t.Name)+" is external, so its files change with no commit that could keep a Delta log current",
			"copy its rows with CREATE TABLE AS, and export that table")
	}
	b.values("EXPORT DELTA "+t.Name, textField("location")).Append(types.TextValue(b.DeltaLocation(t)))
	b.plan.Export, b.plan.Streams = t, false
	return nil
}
