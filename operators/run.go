// Package operators builds the pipelines of a plan, one file an operator, and runs them. It
// returns what a statement changes; committing that is the caller's job.
//
// It is a part of the engine: programs should use the root package, penstock.
package operators

import (
	"context"
	"slices"

	"github.com/penstockdb/penstock/exec"
	"github.com/penstockdb/penstock/internal/divided"
	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/input"
	"github.com/penstockdb/penstock/internal/keys"
	"github.com/penstockdb/penstock/internal/measure"
	"github.com/penstockdb/penstock/internal/physical"
	"github.com/penstockdb/penstock/internal/vec"
	"github.com/penstockdb/penstock/storage"
)

// Env is what a plan runs on.
type Env struct {
	physical.Settings
	Executor *exec.Executor
	Snapshot *storage.Snapshot
	Stage    *storage.Stage // for a plan that writes
	// For a plan that is divided: where its processes put what they tell each other, and how the client reaches them.
	Exchange *storage.Stage
	Dispatch divided.Dispatch
	Inputs   *input.Opener
	Indexes  *keys.Cache
	Timeline bool
	// Progress, if set, takes the executor's reports on each pipeline.
	Progress func(pipeline int, at measure.Progress)
	// Output takes over a batch of the result. It may block.
	Output func(*vec.Batch) error
}

// Result is what a plan did.
type Result struct {
	Metrics []measure.Pipeline // of each pipeline
	Changes []*storage.Change

	Load      *physical.LoadCounts // nil unless the statement read files
	Changed   *physical.RowCounts  // nil unless it can change rows
	Compacted []physical.Compacted
	Findings  *physical.Findings // of InferTypes

	Warnings []string
}

// run is the state that the operators of one statement share.
type run struct {
	Env
	result     Result
	verdict    verdict
	ledger     *ledger // nil unless the plan has one
	again      bool    // the last two pipelines are to run once more
	repeats    int
	keySets    map[*physical.KeySet]*keySet
	sides      map[*physical.JoinSide]*joinSide
	removals   map[*physical.Removal]*removal
	breakers   map[physical.Node]breaker
	staged     []storage.Segment // by a write
	csv        *csvSource        // nil unless the plan has one
	piece      divided.Piece     // of its scans and its shards, which a task takes
	compaction *compaction
	cleanups   []func()
	spent      []func() // close what the current pipeline is the last to read
}

// breaker is what some pipelines fill, and one later pipeline reads.
type breaker interface {
	exec.Source
	Close()
}

func newRun(env Env) *run {
	return &run{
		Env: env, keySets: map[*physical.KeySet]*keySet{}, sides: map[*physical.JoinSide]*joinSide{},
		removals: map[*physical.Removal]*removal{}, breakers: map[physical.Node]breaker{},
	}
}

func (r *run) close() {
	for _, cleanup := range slices.Backward(r.cleanups) {
		cleanup()
	}
}

// Run runs the pipelines of p in order, and leaves in p those that really ran. If it fails, the
// caller discards the stage.
func Run(ctx context.Context, p *physical.Plan, env Env) (*Result, error) {
	r := newRun(env)
	defer r.close()
	if p.Division != nil {
		return &r.result, r.runDivided(ctx, p)
	}
	return &r.result, r.runAll(ctx, p)
}

func (r *run) runAll(ctx context.Context, p *physical.Plan) error {
	if p.Compaction != nil {
		if err := r.startCompaction(ctx, p.Compaction); err != nil {
			return err
		}
	}
	if p.Ledger != nil {
		r.ledger = newLedger(r, p.Ledger)
		r.verdict.ledger = r.ledger
	}
	if err := r.define(ctx, p); err != nil {
		return err
	}
	for i := 0; i < len(p.Pipelines); i++ {
		if at := slices.IndexFunc(p.Pipelines[i].Transforms, r.spills); at >= 0 {
			p.Pipelines = slices.Replace(p.Pipelines, i, i+1, p.Pipelines[i].Spill(at, r.SliceBytes)...)
		}
		metrics, err := r.runPipeline(ctx, i, &p.Pipelines[i])
		if err != nil {
			return err
		}
		if r.result.Metrics = append(r.result.Metrics, metrics); r.again {
			p.Pipelines, r.again = slices.Insert(p.Pipelines, i+1, p.Pipelines[i-1], p.Pipelines[i]), false
		}
	}
	return nil
}

// runPipeline runs the one at an index of its plan.
func (r *run) runPipeline(ctx context.Context, index int, p *physical.Pipeline) (measure.Pipeline, error) {
	pipeline, err := r.build(p)
	if err != nil {
		return measure.Pipeline{}, err
	}
	if r.Progress != nil {
		pipeline.Progress = func(at measure.Progress) { r.Progress(index, at) }
	}
	metrics, err := r.Executor.Run(ctx, pipeline)
	if p.Main && r.result.Load != nil {
		r.result.Load.Workers = metrics.Workers
	}
	for _, free := range r.spent {
		free()
	}
	r.spent = nil
	return metrics, err
}

// spills reports whether a node probes a side that did not fit in memory.
func (r *run) spills(node physical.Node) bool {
	probe, ok := node.(*physical.ProbeJoin)
	return ok && r.side(probe.Side).rows == nil
}

// atEnd runs cleanup when the statement ends, however it does.
func (r *run) atEnd(cleanup func()) { r.cleanups = append(r.cleanups, cleanup) }

func (r *run) build(p *physical.Pipeline) (exec.Pipeline, error) {
	out := exec.Pipeline{Workers: p.Workers, Timeline: r.Timeline, Source: r.source(p.Source)}
	for _, node := range p.Transforms {
		out.Transforms = append(out.Transforms, r.transform(node))
	}
	for _, node := range p.Sinks {
		out.Sinks = append(out.Sinks, r.sink(node, out.Source))
	}
	if out.Source == nil || slices.Contains(out.Transforms, nil) || slices.Contains(out.Sinks, nil) {
		return out, errs.New(errs.Internal, "a node of the plan has no operator")
	}
	// A worker has its slice, about as much again in what it makes of it, parts that wait to merge,
	// and buffers that no slice is too small for.
	out.WorkerBytes = 4*r.SliceBytes + 2<<20
	switch p.Source.(type) {
	case *physical.KeyShards, *physical.JoinSide:
		out.WorkerBytes = 2*r.judgeBudget() + 1<<20
	case *physical.Groups, *physical.SpilledJoin:
		out.WorkerBytes += r.judgeBudget()
	}
	return out, nil
}

func (r *run) source(node physical.Node) exec.Source {
	switch n := node.(type) {
	case *physical.CSVSource:
		return newCSVSource(r, n)
	case *physical.ParquetSource:
		return newParquetSource(r, n)
	case *physical.Scan:
		return newScan(r, n)
	case *physical.Vacuum:
		return &vacuum{r, n}
	case *physical.Ledger:
		return newListFaults(r)
	case *physical.Survivors:
		return newSurvivors(r, n)
	case *physical.Values:
		return values{n.Rows}
	case *physical.KeyShards:
		return &keyShards{sets: r.sets(n.Sets), within: r.shards()}
	case *physical.JoinSide:
		return r.side(n)
	}
	b, filled := r.breakers[node]
	if !filled {
		return nil
	}
	r.spent = append(r.spent, b.Close)
	return b
}

func (r *run) transform(node physical.Node) exec.Transform {
	switch n := node.(type) {
	case *physical.CheckRows:
		return &checkRows{n, &r.verdict}
	case *physical.Partition:
		return partition{n}
	case *physical.Filter:
		return filter{n}
	case *physical.Project:
		return project{n}
	case *physical.ProbeJoin:
		r.spent = append(r.spent, r.side(n.Side).Close)
		return &probeJoin{n, r.side(n.Side).rows, int(r.BatchRows)}
	}
	return nil
}

func (r *run) sink(node physical.Node, source exec.Source) exec.Sink {
	shards, _ := source.(*keyShards)
	switch n := node.(type) {
	case *physical.CheckReferences:
		return newCheckReferences(r, n)
	case *physical.CollectKeys:
		return newCollectKeys(r, n)
	case *physical.IndexKeys:
		return newIndexKeys(r, n, shards)
	case *physical.Validate:
		return newValidate(r, n, shards)
	case *physical.InferTypes:
		return newInferTypes(r, n)
	case *physical.MarkReplaced:
		return newMarkReplaced(r, n, shards)
	case *physical.StageFiles:
		return newStageFiles(r, n)
	case *physical.LimitPartitions:
		return &limitPartitions{LimitPartitions: n, verdict: &r.verdict, seen: map[uint64]bool{}}
	case *physical.MergeFiles:
		return newMergeFiles(r, n, source.(*scan))
	case *physical.SwapFiles:
		return &swapFiles{run: r}
	case *physical.Publish:
		return &publish{run: r, Publish: n}
	case *physical.MarkRows:
		return &markRows{column: n.Column, removal: r.removal(n.Removal)}
	case *physical.RewriteFiles:
		return newRewriteFiles(r, source.(*scan))
	case *physical.BuildJoin:
		return &buildJoin{BuildJoin: n, side: r.side(n.Side), runBytes: r.runBytes()}
	case *physical.IndexJoin:
		return &indexJoin{side: r.side(n.Side)}
	case *physical.SpilledJoin:
		return breakerOf(r, n, newSpilledJoin)
	case *physical.Aggregate:
		return &aggregateRows{Aggregate: n, set: &breakerOf(r, n.Groups, newGroups).Set, runBytes: r.runBytes()}
	case *physical.Buffer:
		return breakerOf(r, n, newBuffer)
	case *physical.Sort:
		return breakerOf(r, n, newSort)
	case *physical.WriteFile:
		return newWriteFile(r, n)
	case *physical.Output:
		return &output{Output: n, emit: r.Output}
	}
	return nil
}

// breakerOf returns the breaker of a node, which the first pipeline to fill it makes.
func breakerOf[N physical.Node, B breaker](r *run, node N, create func(*run, N) B) B {
	if r.breakers[node] == nil {
		r.breakers[node] = create(r, node)
		r.atEnd(r.breakers[node].Close)
	}
	return r.breakers[node].(B)
}

// idle gives a sink or a part the methods in which it has nothing to do.
type idle struct{}

func (idle) Push(*exec.Task, *vec.Batch) error { return nil }
func (idle) Seal(*exec.Task) error             { return nil }
func (idle) Merge(*exec.Task) error            { return nil }
func (idle) Finish(*exec.Task) error           { return nil }
func (idle) Close()                            {}
