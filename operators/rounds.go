package operators

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/penstockdb/penstock/internal/divided"
	"github.com/penstockdb/penstock/internal/measure"
	"github.com/penstockdb/penstock/internal/physical"
	"github.com/penstockdb/penstock/internal/round"
	"github.com/penstockdb/penstock/storage"
)

// mostTasks bounds a round, so that its history and its reports stay small. Tasks grow instead.
const mostTasks = 1000

// taskBytes returns how much of some bytes one task takes.
func (r *run) taskBytes(total int64) int64 { return max(8*r.SliceBytes, 2*total/mostTasks+1) }

// runDivided is the client's side of a divided plan.
func (r *run) runDivided(ctx context.Context, p *physical.Plan) error {
	defer r.Exchange.Discard()
	r.result.Metrics = make([]measure.Pipeline, len(p.Pipelines))
	for i := range p.Pipelines {
		r.result.Metrics[i].Operators = make([]measure.Operator, len(p.Pipelines[i].Nodes()))
	}
	if p.Compaction != nil {
		return r.divideCompaction(ctx, p)
	}
	return r.divideLoad(ctx, p)
}

// round runs tasks, and returns their reports up to the first that is the last. Their progress counts
// as that of a pipeline.
func (r *run) round(ctx context.Context, title string, pipeline int, tasks []divided.Task) ([]*divided.Report, error) {
	if len(tasks) == 0 {
		return nil, nil
	}
	reports, began := make([]*divided.Report, len(tasks)), time.Now()
	progress := measure.Progress{Total: int64(len(tasks))}
	var unread error
	err := r.Dispatch(ctx, title, tasks, func(task int, o round.Outcome) {
		report := &divided.Report{}
		r.Exchange.Adopt(o.Report)
		if err := storage.Hear(r.Snapshot, o.Report, report); err != nil {
			unread = err
			return
		}
		reports[task] = report
		r.adopt(report)
		progress.Done, progress.Rows, progress.Bytes = progress.Done+1, progress.Rows+report.Load.Rows, progress.Bytes+report.Load.Bytes
		if progress.Elapsed = time.Since(began); r.Progress != nil {
			r.Progress(pipeline, progress)
		}
	})
	if err = cmp.Or(err, unread); err != nil {
		return nil, err
	}
	for i, report := range reports {
		if report.Failure != nil {
			return nil, report.Failure
		}
		if report.Last(&tasks[i]) {
			reports = reports[:i+1]
			break
		}
	}
	r.gatherMetrics(reports)
	return reports, nil
}

// adopt makes a task's files the client's to delete.
func (r *run) adopt(report *divided.Report) {
	if r.Exchange.Adopt(report.Places); report.Keys != nil {
		r.Exchange.Adopt(report.Keys[0].Name)
	}
	segments := report.Staged
	for _, swap := range report.Swaps {
		segments = slices.Concat(segments, swap.New)
	}
	for i := range segments {
		r.Stage.Adopt(segments[i].Path)
	}
}

func (r *run) gatherMetrics(reports []*divided.Report) {
	began := time.Now().Add(-r.Executor.Elapsed())
	for i := range r.result.Metrics {
		var runs []measure.Pipeline
		for _, report := range reports {
			if m, ran := report.Metrics[i]; ran && (m.Slices > 0 || runs == nil) {
				runs = append(runs, m.Shifted(max(0, report.Began.Sub(began)))) // clocks differ a little
			}
		}
		// An earlier round may have run the pipeline too, and counts if it found something to do.
		if before := r.result.Metrics[i]; runs != nil && before.Slices > 0 {
			r.result.Metrics[i] = measure.Gather(append([]measure.Pipeline{before}, runs...))
		} else if runs != nil {
			r.result.Metrics[i] = measure.Gather(runs)
		}
	}
}

// divideCompaction gives each task whole partitions.
func (r *run) divideCompaction(ctx context.Context, p *physical.Plan) error {
	if err := r.startCompaction(ctx, p.Compaction); err != nil {
		return err
	}
	var total, held int64
	for _, m := range r.compaction.merges {
		total += storage.ExtentOf(m.Old).Bytes
	}
	var tasks []divided.Task
	byName := map[string]*physical.Compacted{}
	for _, m := range r.compaction.merges {
		if byName[m.partition.Name] == nil {
			if tasks == nil || held >= r.taskBytes(total) {
				tasks, held = append(tasks, divided.Task{}), 0
			}
			last := &tasks[len(tasks)-1]
			last.Partitions, byName[m.partition.Name] = append(last.Partitions, m.partition.Name), m.report
		}
		held += storage.ExtentOf(m.Old).Bytes
	}
	reports, err := r.round(ctx, "compact", 0, tasks)
	change := &storage.Change{Kind: storage.Compact, Table: p.Compaction.Table}
	for _, report := range reports {
		change.Swaps = append(change.Swaps, report.Swaps...)
		for _, c := range report.Compacted {
			*byName[c.Partition] = c
		}
	}
	r.change(change)
	return err
}
