package operators

import (
	"context"
	"io"
	"time"

	"github.com/penstockdb/penstock/exec"
	"github.com/penstockdb/penstock/internal/csv"
	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/keys"
	"github.com/penstockdb/penstock/internal/mem"
	"github.com/penstockdb/penstock/internal/physical"
	"github.com/penstockdb/penstock/internal/types"
	"github.com/penstockdb/penstock/storage"
)

// Task is one machine's part of a round of a divided plan.
type Task struct {
	Role   physical.Role       `json:",omitempty"`
	Inputs []physical.CSVInput `json:",omitempty"` // to read; in other roles one, to bind with
	Passes bool                `json:",omitempty"` // it only follows the quotes in the window of its one input
	Piece  piece               `json:",omitzero"`  // of the stored rows, or of the shards
	Judges int                 `json:",omitempty"` // how many shares its keys are packed in
	Spans  []types.Span        `json:",omitempty"` // of the new keys, by set
	Keys   []delivery          `json:",omitempty"` // to judge

	Partitions []string `json:",omitempty"` // to compact
}

// piece is part Index of some number. Its zero is the whole.
type piece struct{ Index, Of int }

// start returns where, among n things, the piece starts that comes so many after this one.
func (p piece) start(after, n int) int { return (p.Index + after) * n / max(1, p.Of) }

// delivery is one task's keys in a share.
type delivery struct {
	storage.Parcel
	FirstSlice int
}

// Report is what a task did.
type Report struct {
	Began   time.Time
	Metrics map[int]exec.Metrics // by pipeline
	Failure *errs.Error          // that no retry would mend

	Passage  csv.Passage
	Load     LoadCounts
	Places   string // the file that has the lines of its slices, which only a refusal needs
	Fault    *reportedFault
	Spans    []types.Span
	Keys     []storage.Parcel // by share
	Staged   []storage.Segment
	Warnings []string

	Swaps     []storage.Swap
	Compacted []Compacted
}

type reportedFault struct {
	Rule  *physical.Rule
	At    keys.Position
	First *keys.Position
	Err   *errs.Error
}

type reportedPlaces struct{ Places []csvPlace }

// Last reports whether the tasks after this one no longer matter.
func (r *Report) Last(t *Task) bool {
	return r.Failure != nil || r.Fault != nil && t.Role == physical.ByRange
}

// RunTask runs a task of p. Segments go to env.Stage, and what only other tasks need to env.Exchange.
func RunTask(ctx context.Context, p *physical.Plan, env Env, t *Task) (_ *Report, err error) {
	r, report := newRun(env), &Report{Began: time.Now().Add(-env.Executor.Elapsed()), Metrics: map[int]exec.Metrics{}}
	defer r.close()
	switch r.verdict.deferred = true; {
	case t.Passes:
		in := &t.Inputs[0]
		cutter, first := csv.Cutter{Dialect: in.Dialect, OneColumn: in.Shape.Fields == 1}, in.Window.From == in.Preamble.Bytes
		readAt := func(p []byte, offset int64) error { return r.Inputs.ReadAt(in.File, p, offset) }
		report.Passage, err = cutter.Pass(readAt, in.Window.From, in.Window.To, in.Size, first)
	case t.Partitions != nil:
		err = r.compactTask(ctx, p, report)
	default:
		err = r.loadTask(ctx, p, t, report)
	}
	return report, err
}

func (r *run) compactTask(ctx context.Context, p *physical.Plan, report *Report) error {
	if err := r.runAll(ctx, p); err != nil {
		return err
	}
	for i, m := range r.result.Metrics {
		report.Metrics[i] = m
	}
	for _, change := range r.result.Changes {
		report.Swaps = append(report.Swaps, change.Swaps...)
	}
	report.Compacted = r.result.Compacted
	return nil
}

func (r *run) loadTask(ctx context.Context, p *physical.Plan, t *Task, report *Report) (err error) {
	sets := r.sets(p.Division.Sets)
	for i, span := range t.Spans {
		sets[i].span = span
	}
	if r.piece = t.Piece; t.Role == physical.ByShard {
		account := r.Executor.Account()
		if err := r.importKeys(sets, t.Keys, account); err != nil {
			return err
		}
	}
	for i := range p.Pipelines {
		pipeline := &p.Pipelines[i]
		// A range's keys leave before the pipeline that would judge them. That still runs, for a parent whose
		// index did not fit here.
		judges := pipeline.Role == physical.ByShard
		if judges && t.Role != physical.ByShard {
			if err := r.exportKeys(sets, t.Judges, report); err != nil {
				return err
			}
		}
		if judges {
			pipeline.Workers = int(r.Threads) // the plan has counted on one input's keys
		}
		if pipeline.Role == t.Role || judges && t.Role == physical.ByRange {
			if report.Metrics[i], err = r.runPipeline(ctx, i, pipeline); err != nil {
				return err
			}
		}
	}
	if f := r.verdict.least.Load(); f != nil {
		report.Fault = &reportedFault{f.rule, f.at, f.first, f.err}
		r.Stage.Discard()
	} else if report.Staged = r.staged; r.staged != nil {
		err = r.Stage.Sync()
	}
	if r.csv != nil && err == nil {
		report.Load, report.Warnings = *r.csv.counts, r.result.Warnings
		report.Places, err = storage.Tell(r.Exchange, &reportedPlaces{r.csv.places})
	}
	return err
}

func (r *run) exportKeys(sets []*keySet, judges int, report *Report) (err error) {
	if len(sets) == 0 {
		return nil
	}
	report.Keys, err = r.Exchange.Pack(judges, func(judge int, to io.Writer) (err error) {
		for i := 0; i < len(sets) && err == nil; i++ {
			err = sets[i].Export(to, keys.ShareOf(judge, judges))
		}
		return err
	})
	for _, set := range sets {
		report.Spans = append(report.Spans, set.span)
		set.Close()
	}
	return err
}

func (r *run) importKeys(sets []*keySet, deliveries []delivery, account *mem.Account) error {
	for _, d := range deliveries {
		if err := account.Reserve(d.Length); err != nil {
			return err
		}
		data := mem.Buffer(int(d.Length))
		err := r.Snapshot.Unpack(d.Parcel, data)
		for i, rest := 0, data; i < len(sets) && err == nil; i++ {
			rest, err = sets[i].Import(rest, r.shards(), d.FirstSlice, account)
		}
		mem.Recycle(data)
		if account.Release(d.Length); err != nil {
			return err
		}
	}
	return nil
}

// shards returns those that the run has keys in.
func (r *run) shards() keys.Share { return keys.ShareOf(r.piece.Index, max(1, r.piece.Of)) }
