package penstock

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/penstockdb/penstock/explain"
	"github.com/penstockdb/penstock/internal/audit"
	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/physical"
	"github.com/penstockdb/penstock/plan"
	"github.com/penstockdb/penstock/storage"
)

// mostRaces bounds how often one commit moves on top of another writer's.
const mostRaces = 1000

// transaction is a storage transaction with a count of its users: its session, and each result
// that still streams from it. Its pin lasts until the last of them is done.
type transaction struct {
	db    *DB
	txn   *storage.Txn
	users int // guarded by db.mu
}

func (db *DB) begin(ctx context.Context) (*transaction, error) {
	txn, err := db.store.Begin(ctx)
	if err != nil {
		return nil, err
	}
	t := &transaction{db: db, txn: txn, users: 1}
	db.mu.Lock()
	defer db.mu.Unlock()
	db.open[t] = true
	return t, nil
}

// join adds a user to the open transaction, or begins one if that is nil.
func (db *DB) join(ctx context.Context, open *transaction) (*transaction, error) {
	if open == nil {
		return db.begin(ctx)
	}
	db.mu.Lock()
	defer db.mu.Unlock()
	open.users++
	return open, nil
}

// release ends one use. The last rolls back what was not committed, and cleans up.
func (t *transaction) release() (warnings []string) {
	t.db.mu.Lock()
	t.users--
	last := t.users == 0 && t.db.open[t]
	if last {
		delete(t.db.open, t)
	}
	t.db.mu.Unlock()
	if last {
		if err := t.txn.Close(); err != nil {
			warnings = append(warnings, err.Error())
		}
	}
	return warnings
}

func (t *transaction) read(p *physical.Plan) {
	for _, id := range p.Reads {
		t.txn.Read(id)
	}
}

// commit judges what the statements left to it and commits. It returns the new version, or 0 if
// nothing changed.
func (t *transaction) commit(ctx context.Context, st *statement) (int64, error) {
	if !t.txn.Changed() {
		return 0, nil
	}
	if err := t.audit(ctx, st, t.txn.Owed()); err != nil {
		return 0, err
	}
	if err := st.giveWay(ctx); err != nil {
		return 0, err
	}
	for race, began := 1, time.Now(); ; race++ {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		version, err := t.txn.Commit()
		if !errors.Is(err, storage.ErrRace) {
			return version, err
		}
		if race == mostRaces {
			return 0, storage.Conflict(errs.New(errs.Conflict, "that has happened %d times in a row", race))
		}
		if race == lossesBeforeTurn {
			defer st.claimTurn(began)()
		}
		if err := backOff(ctx, race); err != nil {
			return 0, err
		}
		audits, err := t.txn.Rebase()
		if err != nil {
			return 0, err
		}
		if err := t.audit(ctx, st, audits); err != nil {
			return 0, storage.Conflict(err)
		}
	}
}

func (t *transaction) audit(ctx context.Context, st *statement, audits []audit.Check) error {
	snapshot := t.txn.Snapshot(ctx)
	defer snapshot.Close()
	p, err := plan.BindAudit(audits, t.txn.Began(), st.env(snapshot))
	if err != nil {
		return err
	}
	result, err := st.runPlan(ctx, p, st.operatorEnv(snapshot))
	if err == nil && st.tree.Explain != nil {
		st.audits = append(st.audits, explain.Run{Plan: p, Metrics: result.Metrics})
	}
	return err
}

// backOff waits for a random time, so that writers that collided do not again. The first try waits
// for nothing: most often the other writer has long finished.
func backOff(ctx context.Context, try int) error {
	select {
	case <-time.After(rand.N(1 + time.Duration(min(try-1, 16))*2*time.Millisecond)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
