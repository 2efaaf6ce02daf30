package operators

import (
	"github.com/penstockdb/penstock/exec"
	"github.com/penstockdb/penstock/internal/expr"
	"github.com/penstockdb/penstock/internal/physical"
	"github.com/penstockdb/penstock/internal/vec"
)

// filter passes the rows for which a condition is true. It passes those before a row on which the
// condition fails, so that whether a LIMIT is met first does not depend on batches.
type filter struct{ *physical.Filter }

type filterer struct {
	test *expr.Evaluator
	rows []int32
	view vec.Batch
	kept *vec.Batch
}

func (f filter) Apply(t *exec.Task, b *vec.Batch, push exec.Push) error {
	local := exec.Local(t, func() *filterer {
		return &filterer{test: f.Condition.Evaluator(), kept: vec.NewBatch(new(vec.Batch).Pick(b, f.Keep).Types())}
	})
	passed, failure := local.test.EvalPrefix(b)
	b = local.view.Pick(b, f.Keep)
	if local.rows = expr.RowsThatAre(local.rows[:0], passed, true); len(local.rows) < b.Rows {
		local.kept.Reset()
		local.kept.AppendRows(b, local.rows)
		b = local.kept
	}
	if err := t.Scratch(local.test.Size() + local.kept.Bytes()); err != nil {
		return err
	}
	if err := push(b); err != nil || failure == nil {
		return err
	}
	return failure.Err
}
