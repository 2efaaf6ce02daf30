package exec

import (
	"cmp"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/penstockdb/penstock/internal/measure"
)

// outcome is a slice that has run and waits for its turn to merge.
type outcome struct {
	metrics measure.Slice
	parts   []Part
	err     error
	owed    int // writes that its merge left for later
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
//  1. Slices are claimed in rising order, each once, and at most window ahead of those retired:
//     merged, written and closed. So the lowest unmerged slice always has a worker.
//  2. Outcomes are settled one at a time, in order, and the first that fails or is the last ends
//     the pipeline. What later slices did, a failure included, is never seen.
type order struct {
	end atomic.Int64 // no slice from here on is wanted; written under mu, and only lowered

	mu       sync.Mutex
	moved    *sync.Cond // there may be something to do, or nothing more to wait for
	next     int
	running  int // slices claimed and not yet delivered
	merged   int
	retired  int
	ready    []*Queue // that have writes and no worker
	window   int
	merging  bool
	settled  bool
	waiting  map[int]*outcome
	err      error
	record   bool
	timeline []measure.Slice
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

// claim returns the next slice. Writes come first, since they free memory, and a worker with no
// slice left stays for those of the others. A slice that is claimed is always read, so a source may
// make one wait for the one before. After a cancellation, Finish reports it.
func (o *order) claim(w *worker) (int, bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for {
		switch more := o.wanted(o.next) && w.Ctx.Err() == nil; {
		case len(o.ready) > 0:
			o.drain(w)
		case more && o.next < o.retired+o.window:
			o.next, o.running = o.next+1, o.running+1
			return o.next - 1, true
		case !more && o.running == 0:
			return 0, false
		default:
			o.moved.Wait()
		}
	}
}

func (o *order) stopAfter(slice int) {
	o.end.Store(min(o.end.Load(), int64(slice)+1))
	o.moved.Broadcast()
}

// deliver takes an outcome. If no other worker is merging, the caller merges all that are ready.
func (o *order) deliver(done *outcome, w *worker) {
	o.mu.Lock()
	defer o.mu.Unlock()
	defer func() {
		o.running--
		o.moved.Broadcast()
	}()
	o.waiting[done.metrics.Slice] = done
	if done.err != nil {
		o.stopAfter(done.metrics.Slice)
	}
	if o.merging {
		return
	}
	o.merging = true
	for !o.settled && o.waiting[o.merged] != nil {
		o.settle(o.waiting[o.merged], w)
	}
	o.merging = false
}

func (o *order) settle(ready *outcome, w *worker) {
	slice, err := o.merged, ready.err
	delete(o.waiting, slice)
	if w.later = w.later[:0]; succeeded(err) {
		o.mu.Unlock()
		err = cmp.Or(w.merge(ready), err)
		o.mu.Lock()
	}
	if o.enqueue(ready, w.later); ready.owed == 0 {
		if closeErr := o.retire(ready); closeErr != nil && (succeeded(err) || errors.Is(err, ErrNoSlice)) {
			err = closeErr
		}
	}

	if succeeded(err) {
		o.merged++
		if o.record {
			o.timeline = append(o.timeline, ready.metrics)
		}
	} else if !errors.Is(err, ErrNoSlice) {
		o.err = cmp.Or(o.err, err) // a write that failed meanwhile was of a lower slice
	}
	if err != nil {
		o.settled = true
		o.stopAfter(slice)
	}
	o.moved.Broadcast()
}

// retire closes a slice's parts, outside the lock, and so makes room in the window.
func (o *order) retire(done *outcome) error {
	o.mu.Unlock()
	err := done.close()
	o.mu.Lock()
	o.retired++
	o.moved.Broadcast()
	return err
}

func succeeded(err error) bool { return err == nil || errors.Is(err, ErrLastSlice) }

// close frees the slices that never merged, once all workers have ended.
func (o *order) close() error {
	for _, unmerged := range o.waiting {
		o.err = cmp.Or(o.err, unmerged.close())
	}
	return o.err
}
