package storage

import (
	"errors"
	"slices"
	"time"

	"github.com/penstockdb/penstock/internal/errs"
)

// raiseEpoch commits a record of the writers whose files are about to be swept. None of them can commit
// after it.
func (s *Store) raiseEpoch(writers []string) error {
	const mostRaces = 1000
	for range mostRaces {
		t, err := s.Begin(s.ctx)
		if err != nil {
			return err
		}
		if err = t.Apply(&Change{Kind: Expire, swept: writers}); err == nil {
			_, err = t.Commit()
		}
		if _ = t.Close(); !errors.Is(err, ErrRace) { // the sweep reports what will not go
			return err
		}
	}
	return Conflict(errs.New(errs.Conflict, "that has happened %d times in a row", mostRaces))
}

// unswept refuses a transaction whose files a sweep has claimed since it began.
func (t *Txn) unswept() error {
	if t.base.SweepEpoch <= t.Began() {
		return nil
	}
	swept := false
	err := t.store.commitsAfter(t.base, t.Began(), func(c *commit) bool {
		swept = slices.Contains(c.Swept, t.id)
		return !swept
	})
	if swept {
		return errSwept(t.base.grace())
	}
	return err
}

func errSwept(period time.Duration) *errs.Error {
	e := errs.New(errs.Conflict, "VACUUM has swept this writer's files, since it gave no sign of life for the grace period of %s", period)
	return errs.Hinted(e, "nothing was changed; run it again, or allow more with ALTER DATABASE SET grace")
}
