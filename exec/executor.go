package exec

import (
	"cmp"
	"context"
	"runtime/debug"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/mem"
)

// Executor runs the pipelines of one statement, one after another.
type Executor struct {
	pool     *mem.Pool
	began    time.Time
	accounts []*mem.Account
}

// New returns an executor that draws on pool. Its clock starts now.
func New(pool *mem.Pool) *Executor { return &Executor{pool: pool, began: time.Now()} }

// Elapsed returns the time on the statement's clock.
func (e *Executor) Elapsed() time.Duration { return time.Since(e.began) }

// Close returns all memory that the statement's operators still have.
func (e *Executor) Close() {
	for _, a := range e.accounts {
		a.Close()
	}
	e.accounts = nil
}

// Run runs p to its end. Of several slices that fail, the lowest gives the error.
func (e *Executor) Run(ctx context.Context, p Pipeline) (Metrics, error) {
	start := e.Elapsed()
	accounts := make([]*mem.Account, 1+len(p.Transforms)+len(p.Sinks))
	for i := range accounts {
		accounts[i] = e.pool.Account()
	}
	e.accounts = append(e.accounts, accounts...)

	first := newWorker(ctx, e, &p, 0, accounts)
	workers := []*worker{first}
	slices, err := first.countSlices()
	if err != nil {
		return Metrics{}, cmp.Or(err, first.close())
	}
	for id := 1; id < min(e.affordable(p), slices); id++ {
		workers = append(workers, newWorker(ctx, e, &p, id, accounts))
	}
	order := newOrder(slices, len(workers), p.Timeline)
	var group errgroup.Group
	for _, w := range workers[1:] {
		group.Go(func() error { w.work(order); return w.close() })
	}
	first.work(order)
	closing := cmp.Or(first.close(), group.Wait()) // the failures of slices travel through order, which ranks them
	if err = cmp.Or(order.close(), closing); err == nil {
		err = cmp.Or(first.finish(), first.close())
	}

	m := Metrics{Workers: len(workers), Slices: order.merged, Timeline: order.timeline, Start: start, End: e.Elapsed()}
	for i, account := range accounts {
		m.Operators = append(m.Operators, operatorMetrics(workers, i, i > len(p.Transforms), account))
	}
	return m, err
}

// affordable returns how many workers fit under the memory limit. One always runs.
func (e *Executor) affordable(p Pipeline) int {
	if p.WorkerBytes == 0 {
		return p.Workers
	}
	return int(min(int64(p.Workers), e.pool.Spare()/p.WorkerBytes))
}

func operatorMetrics(workers []*worker, operator int, sink bool, account *mem.Account) OperatorMetrics {
	keptAll := sink
	for _, w := range workers {
		keptAll = keptAll && !w.tasks[operator].produced
	}
	m := OperatorMetrics{PeakBytes: account.Peak(), Counts: map[string]int64{}}
	for _, w := range workers {
		for name, n := range w.tasks[operator].counts {
			m.Counts[name] += n
		}
		one := w.tasks[operator].metrics
		if keptAll {
			one.RowsOut = one.RowsIn
		}
		m.ByWorker = append(m.ByWorker, one)
	}
	return m
}

// recoverInto turns a panic into an error, so that a bug fails one statement and not its host.
func recoverInto(err *error) {
	if r := recover(); r != nil {
		*err = errs.Hinted(errs.New(errs.Internal, "internal error: %v", r), "this is a bug in Penstock; please report it with this trace:\n%s", debug.Stack())
	}
}

// guarded runs a call of an operator that can fail only by a panic.
func guarded(call func()) (err error) {
	defer recoverInto(&err)
	call()
	return nil
}
