package operators

import (
	"fmt"

	"github.com/penstockdb/penstock/exec"
	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/expr"
	"github.com/penstockdb/penstock/internal/types"
	"github.com/penstockdb/penstock/internal/vec"
	"github.com/penstockdb/penstock/plan"
)

// checkRows reports the first row of each batch that breaks each NOT NULL and CHECK, and passes
// the batch on as it is.
type checkRows struct {
	*plan.CheckRows
	verdict *verdict
}

type checker struct {
	tests []*expr.Evaluator
	rows  []int32
}

func (c *checkRows) Apply(t *exec.Task, b *vec.Batch, push exec.Push) error {
	report := func(check plan.RowCheck, row int, e *errs.Error) {
		c.verdict.report(&fault{rule: check.Rule, at: newRow(t.Slice, t.Row+row), err: e})
	}
	for _, check := range c.NotNull {
		if v := b.Columns[check.Positions[0]]; v.NullCount() > 0 {
			row := 0
			for !v.IsNull(row) {
				row++
			}
			e := errs.New(errs.NotNull, "column %s: the value is missing, and the column is NOT NULL", check.Columns[0])
			report(check, row, errs.Hinted(e, "fill it in"))
		}
	}
	local := exec.Local(t, func() *checker {
		local := &checker{}
		for _, check := range c.Checks {
			local.tests = append(local.tests, check.Test.Evaluator())
		}
		return local
	})
	var size int64
	for i, check := range c.Checks {
		passed, failure := local.tests[i].EvalPrefix(b)
		if local.rows = expr.RowsThatAre(local.rows[:0], passed, false); len(local.rows) > 0 {
			row := int(local.rows[0])
			report(check, row, broken(check.Rule, valuesAt(b, check.Positions, row), "breaks "+check.Definition(), "correct the value"))
		} else if failure != nil {
			what := fmt.Sprintf("breaks %s, since %s", check.Definition(), failure.Err.Message)
			report(check, failure.Row, broken(check.Rule, valuesAt(b, check.Positions, failure.Row), what, "correct the value"))
		}
		size += local.tests[i].Size()
	}
	if err := t.Scratch(size); err != nil {
		return err
	}
	return push(b)
}

func valuesAt(b *vec.Batch, positions []int, row int) []types.Value {
	values := make([]types.Value, len(positions))
	for i, p := range positions {
		values[i] = b.Columns[p].Value(row)
	}
	return values
}
