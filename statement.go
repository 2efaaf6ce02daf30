package penstock

import (
	"context"
	"time"

	"github.com/penstockdb/penstock/exec"
	"github.com/penstockdb/penstock/explain"
	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/input"
	"github.com/penstockdb/penstock/internal/types"
	"github.com/penstockdb/penstock/internal/vec"
	"github.com/penstockdb/penstock/operators"
	"github.com/penstockdb/penstock/parser"
	"github.com/penstockdb/penstock/plan"
	"github.com/penstockdb/penstock/storage"
)

// mostAttempts bounds how often a statement outside a transaction runs again after a conflict.
const mostAttempts = 20

// statement takes one statement from its tree to its commit.
type statement struct {
	db         *DB
	tree       *parser.Statement
	parameters []types.Value
	settings   plan.Settings

	inputs   *input.Opener
	executor *exec.Executor
}

func (st *statement) env(snapshot *storage.Snapshot) plan.Env {
	return plan.Env{Database: snapshot, Inputs: st.inputs, Settings: st.settings, Parameters: st.parameters, Now: time.Now()}
}

func (st *statement) operatorEnv(snapshot *storage.Snapshot) operators.Env {
	if st.executor == nil {
		st.executor = exec.New(st.db.pool)
	}
	return operators.Env{
		Settings: st.settings, Executor: st.executor, Snapshot: snapshot, Inputs: st.inputs, Indexes: st.db.indexes,
		Timeline: st.tree.Explain != nil, Output: func(*vec.Batch) error { return nil },
	}
}

// runPlan runs a plan, and returns the memory that it had.
func (st *statement) runPlan(ctx context.Context, p *plan.Plan, env operators.Env) (*operators.Result, error) {
	defer st.executor.Close()
	return operators.Run(ctx, p, env)
}

// run runs the statement in the open transaction or, if that is nil, in one of its own.
func (st *statement) run(ctx context.Context, open *transaction) (*Rows, error) {
	st.inputs = &input.Opener{Dir: st.db.workDir}
	defer st.inputs.Close()
	for attempt := 1; ; attempt++ {
		rows, err := st.attempt(ctx, open)
		if errs.CodeOf(err) != errs.Conflict || open != nil || attempt == mostAttempts || !st.inputs.Repeatable() {
			return rows, err
		}
		if err := backOff(ctx, attempt); err != nil {
			return nil, err
		}
	}
}

func (st *statement) attempt(ctx context.Context, open *transaction) (*Rows, error) {
	ctx, leave, err := st.db.enter(ctx)
	if err != nil {
		return nil, err
	}
	t, err := st.db.join(open)
	if err != nil {
		leave()
		return nil, err
	}
	end := func() []string {
		defer leave()
		return t.release()
	}

	st.inputs.Ctx = ctx
	snapshot := t.txn.Snapshot()
	p, err := plan.Bind(st.tree, st.env(snapshot))
	if err == nil && st.tree.Explain == nil && p.Result != nil {
		t.read(p)
		return streaming(ctx, p.Result, func(ctx context.Context, emit func(*vec.Batch) error) error {
			defer end()
			env := st.operatorEnv(snapshot)
			env.Output = emit
			_, err := st.runPlan(ctx, p, env)
			return err
		}), nil
	}
	var rows *Rows
	switch {
	case err != nil:
	case st.tree.Explain != nil && !st.tree.Explain.Analyze:
		rows = st.explained(explain.New(p, nil), Receipt{Warnings: p.Warnings})
	default:
		rows, err = st.complete(ctx, t, p, open == nil)
	}
	if warnings := end(); err == nil {
		rows.receipt.Warnings = append(rows.receipt.Warnings, warnings...)
	}
	return rows, err
}

// complete runs a plan to its end, and commits it if the transaction is its own.
func (st *statement) complete(ctx context.Context, t *transaction, p *plan.Plan, own bool) (*Rows, error) {
	env := st.operatorEnv(t.txn.Snapshot())
	env.Stage = t.txn.Stage()
	result, err := st.runPlan(ctx, p, env)
	if err == nil {
		err = t.txn.Apply(result.Changes...)
	}
	if err != nil {
		env.Stage.Discard()
		return nil, err
	}
	t.read(p)
	receipt := Receipt{Warnings: result.Warnings}
	for _, change := range result.Changes {
		receipt.Table = change.Table.Name
	}
	if l := result.Load; l != nil {
		receipt.RowsRead, receipt.RowsLoaded, receipt.LinesSkipped = l.Rows, l.Rows, l.Skipped
		receipt.Bytes, receipt.Slices, receipt.Partitions = l.Bytes, l.Slices, l.Workers
	}
	var report *explain.Report
	if st.tree.Explain != nil {
		report = explain.New(p, result.Metrics)
	}
	ran := st.executor.Elapsed()
	if own {
		if receipt.Version, err = t.commit(ctx, st, report); err != nil {
			return nil, err
		}
	}
	switch {
	case report != nil:
		report.Finish(st.executor.Elapsed()-ran, st.executor.Elapsed())
		return st.explained(report, receipt), nil
	case result.Load != nil:
		fields, row := receipt.loadRow()
		return finished(fields, row, receipt), nil
	}
	return finished(nil, nil, receipt), nil
}

func (st *statement) explained(report *explain.Report, receipt Receipt) *Rows {
	text := report.Text
	if st.tree.Explain.JSON {
		text = report.JSON
	}
	fields := []vec.Field{{Name: "plan", Type: types.Of(types.Text)}}
	batch := vec.BatchOf(fields)
	batch.Append(types.TextValue(text()))
	rows := finished(fields, batch, receipt)
	rows.report = report
	return rows
}
