package storage

import (
	"errors"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/vfs"
)

const defaultGrace = time.Hour

// grace accepts nil, for a database that is not created yet.
func (m *manifest) grace() time.Duration {
	if m == nil || m.Grace == nil {
		return defaultGrace
	}
	return time.Duration(*m.Grace) * time.Millisecond
}

// grace is the guard that goes by time (rule 7). Clocks decide only when a file goes: a reader that
// is too late gets an error, and a writer that is too late cannot commit.
type grace struct {
	files  vfs.Store
	period time.Duration
}

func (grace) pin(string, int64) (hold, error) { return nil, nil }
func (grace) mostOpen() int                   { return 0 }
func (grace) certain() bool                   { return false }
func (g grace) young(t time.Time) bool        { return g.period > 0 && time.Since(t) < g.period }

func (g grace) readers(string) (func(retired) bool, error) {
	return func(r retired) bool { return r.At.IsZero() || g.young(r.At) }, nil
}

// register writes the file again and again, so that a writer may take longer than the period.
func (g grace) register(dir, name string) (hold, error) {
	renew := func() error {
		file, err := vfs.Replace(g.files, vfs.Join(dir, name))
		if err == nil {
			_, err = file.Commit()
		}
		return err
	}
	if err := g.files.Prepare(dir); err != nil {
		return nil, err
	}
	if err := renew(); err != nil {
		return nil, err
	}
	var renewing sync.WaitGroup
	stop := make(chan struct{})
	renewing.Go(func() {
		for {
			select {
			case <-time.After(max(g.period/4, time.Second)):
				_ = renew() // at worst a sweep ends the writer, which its commit reports
			case <-stop:
				return
			}
		}
	})
	return sync.OnceFunc(func() {
		close(stop)
		renewing.Wait()
		g.files.Remove(dir, name) // one that stays grows old, and VACUUM removes it
	}), nil
}

func (g grace) registered(dir, name string) (bool, error) {
	info, err := g.files.Stat(vfs.Join(dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil || g.young(info.ModTime()) {
		return err == nil, err
	}
	g.files.Remove(dir, name)
	return false, nil
}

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

// missing gives a remedy to the failure to read a file that a manifest names.
func (s *Store) missing(name string, err error) error {
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if !s.guard().certain() && s.outlived(name) {
		e := &errs.Error{Code: errs.Conflict, File: s.path(name), Message: "the version that was being read has been replaced for longer than the grace period, and this file is deleted"}
		return errs.Hinted(e, "run the statement again, or allow more with ALTER DATABASE SET grace")
	}
	return lost(err)
}

func lost(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return errs.Hinted(errs.From(err), "a manifest names this file; restore it from a backup")
	}
	return err
}

// outlived reports whether the latest version can be shown to do without a file.
func (s *Store) outlived(name string) bool {
	m, err := s.readManifest()
	if err != nil || slices.ContainsFunc(m.Log, func(l logFile) bool { return l.Path == name }) {
		return false
	}
	for _, t := range m.Tables {
		if t.Homes.Path == name || slices.ContainsFunc(t.Lists, func(l list) bool { return l.Path == name }) {
			return false
		}
	}
	if !isSegment(name) {
		return true // and no list is read, whose absence would lead here again
	}
	needed := map[string]bool{}
	err = s.addTables(m, needed)
	return errs.CodeOf(err) == errs.Conflict || err == nil && !needed[name]
}
