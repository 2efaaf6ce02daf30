package exec

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
)

// outcome is a slice that has run and waits for its turn to merge.
type outcome struct {
	metrics SliceMetrics
	parts   []Part
	err     error
}

func (o *outcome) close() (err error) {
	for _, p := range o.parts {
		err = cmp.Or(err, guarded(p.Close))
	}
	return err
}

// order hands out slices and settles their outcomes in slice order.
//
// Invariants:
//  1. Slices are claimed in rising order, each once, and at most window ahead of the merge. So
//     the lowest unmerged slice always has a worker.
//  2. Outcomes are settled one at a time, in order, and the first that fails or is the last ends
//     the pipeline. What later slices did, a failure included, is never seen.
type order struct {
	end atomic.Int64 // no slice from here on is wanted; written under mu, and only lowered

	mu       sync.Mutex
	moved    *sync.Cond // merged or end changed
	next     int
	merged   int
	window   int
	merging  bool
	settled  bool
	waiting  map[int]*outcome
	err      error
	record   bool
	timeline []SliceMetrics
}

// slicesAhead is each worker's share of the window.
const slicesAhead = 2

func newOrder(slices int, record bool) *order {
	o := &order{window: slicesAhead, waiting: map[int]*outcome{}, record: record}
	o.moved = sync.NewCond(&o.mu)
	o.end.Store(int64(slices))
	return o
}

func (o *order) wanted(slice int) bool { return int64(slice) < o.end.Load() }

// claim returns the next slice. A slice that is claimed is always read, so a source may make one
// wait for the one before. After a cancellation, Finish reports it.
func (o *order) claim(ctx context.Context) (int, bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for o.wanted(o.next) && o.next >= o.merged+o.window {
		o.moved.Wait()
	}
	if !o.wanted(o.next) || ctx.Err() != nil {
		return 0, false
	}
	o.next++
	return o.next - 1, true
}

func (o *order) stopAfter(slice int) {
	o.end.Store(min(o.end.Load(), int64(slice)+1))
	o.moved.Broadcast()
}

// deliver takes an outcome. If no other worker is merging, the caller merges all that are ready.
func (o *order) deliver(done *outcome, merge func(*outcome) error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.waiting[done.metrics.Slice] = done
	if done.err != nil {
		o.stopAfter(done.metrics.Slice)
	}
	if o.merging {
		return
	}
	o.merging = true
	for !o.settled && o.waiting[o.merged] != nil {
		o.settle(o.waiting[o.merged], merge)
	}
	o.merging = false
}

func (o *order) settle(ready *outcome, merge func(*outcome) error) {
	slice, err := o.merged, ready.err
	delete(o.waiting, slice)
	o.mu.Unlock()
	if succeeded(err) {
		if mergeErr := merge(ready); mergeErr != nil {
			err = mergeErr
		}
	}
	if closeErr := ready.close(); closeErr != nil && (succeeded(err) || errors.Is(err, ErrNoSlice)) {
		err = closeErr
	}
	o.mu.Lock()

	if succeeded(err) {
		o.merged++
		if o.record {
			o.timeline = append(o.timeline, ready.metrics)
		}
	} else if !errors.Is(err, ErrNoSlice) {
		o.err = err
	}
	if err != nil {
		o.settled = true
		o.stopAfter(slice)
	}
	o.moved.Broadcast()
}

func succeeded(err error) bool { return err == nil || errors.Is(err, ErrLastSlice) }

// close frees the slices that never merged, once all workers have ended.
func (o *order) close() error {
	for _, unmerged := range o.waiting {
		o.err = cmp.Or(o.err, unmerged.close())
	}
	return o.err
}
