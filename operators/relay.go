package operators

import (
	"sync"

	"github.com/penstockdb/penstock/exec"
)

// relay lets the slices of a source take turns, in order, at one short step.
//
// Invariant: every slice that is read takes its turn or abandons it, so nobody waits for ever.
type relay struct {
	mu     sync.Mutex
	moved  sync.Cond
	turn   int
	broken bool // from turn on, no slice runs the step
}

// inTurn runs step after the steps of all slices before. If one of those failed or was abandoned,
// it has the pipeline's error, and this slice is told that it is not wanted.
func (r *relay) inTurn(t *exec.Task, step func() error) error {
	if !r.await(t) {
		return exec.ErrNoSlice
	}
	passed := false
	defer func() { r.pass(passed) }()
	err := step()
	passed = err == nil
	return err
}

// abandon gives up the turn of a slice that has not taken it.
func (r *relay) abandon(t *exec.Task) {
	if r.await(t) {
		r.pass(false)
	}
}

// await reports whether it is the slice's turn, once it is or never will be.
func (r *relay) await(t *exec.Task) (turn bool) {
	t.Wait(func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.moved.L = &r.mu
		for r.turn < t.Slice && !r.broken {
			r.moved.Wait()
		}
		turn = r.turn == t.Slice && !r.broken
	})
	return turn
}

func (r *relay) pass(ok bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.turn, r.broken = r.turn+1, !ok
	r.moved.Broadcast()
}
