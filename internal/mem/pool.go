// Package mem accounts for memory against a database's limit.
//
// There are two claims. Working memory is what an operator cannot do without, and a refusal is an
// error. Held memory only spares a trip to disk, and a refusal means spill. Held memory never
// takes more than half of the limit, so it cannot starve the workers.
package mem

import (
	"sync"
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"github.com/penstockdb/penstock/internal/errs"
)

// Pool is the memory that all statements of one database share.
type Pool struct {
	// Evict frees something cached and reports whether there was anything. It is set before use.
	Evict func() bool

	mu                   sync.Mutex // also guards the pool's accounts
	limit, working, held int64
}

// NewPool returns a pool of limit bytes.
func NewPool(limit int64) *Pool { return &Pool{limit: limit} }

// SetLimit changes the limit for later claims.
func (p *Pool) SetLimit(limit int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.limit = limit
}

// Limit returns the limit.
func (p *Pool) Limit() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.limit
}

// Used returns all that is claimed.
func (p *Pool) Used() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.working + p.held
}

// Spare returns the working memory that stays free however much is held.
func (p *Pool) Spare() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.limit/2 - p.working
}

// Account is one owner's share of a pool. It is safe for concurrent use.
type Account struct {
	pool              *Pool
	working, held     int64
	peak, peakWorking int64
	// Spilled counts the bytes that went to disk, because the account could not hold them.
	Spilled atomic.Int64
}

// Account opens an empty account.
func (p *Pool) Account() *Account { return &Account{pool: p} }

// Reserve claims working memory.
func (a *Account) Reserve(n int64) error {
	if a.claim(n, 0) {
		return nil
	}
	e := errs.New(errs.Limit, "the statement needs more memory than memory_limit, which is %s", humanize.IBytes(uint64(a.pool.Limit())))
	return errs.Hinted(e, "raise it with SET memory_limit or --memory-limit, or lower slice_bytes")
}

// Release returns working memory.
func (a *Account) Release(n int64) { a.change(-n, 0) }

// Hold claims memory for something that could go to disk instead.
func (a *Account) Hold(n int64) bool { return a.claim(0, n) }

// Drop returns held memory.
func (a *Account) Drop(n int64) { a.change(0, -n) }

func (a *Account) claim(working, held int64) bool {
	for !a.change(working, held) {
		if a.pool.Evict == nil || !a.pool.Evict() {
			return false
		}
	}
	return true
}

func (a *Account) change(working, held int64) bool {
	p := a.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	if n := working + held; n > 0 && p.working+p.held+n > p.limit || held > 0 && p.held+held > p.limit/2 {
		return false
	}
	p.working, p.held = p.working+working, p.held+held
	a.working, a.held = a.working+working, a.held+held
	a.peak, a.peakWorking = max(a.peak, a.working+a.held), max(a.peakWorking, a.working)
	return true
}

// Peak returns the most that the account has had at once.
func (a *Account) Peak() int64 {
	a.pool.mu.Lock()
	defer a.pool.mu.Unlock()
	return a.peak
}

// PeakWorking returns the most working memory that the account has had at once.
func (a *Account) PeakWorking() int64 {
	a.pool.mu.Lock()
	defer a.pool.mu.Unlock()
	return a.peakWorking
}

// Close returns all that the account still has.
func (a *Account) Close() {
	p := a.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	p.working, p.held = p.working-a.working, p.held-a.held
	a.working, a.held = 0, 0
}
