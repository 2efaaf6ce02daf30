package storage

import (
	"cmp"
	"slices"
	"strings"

	"github.com/penstockdb/penstock/catalog"
	"github.com/penstockdb/penstock/internal/delta"
)

func (s *Store) deltaLog(folder string) delta.Log {
	return delta.Log{Files: s.files, Root: s.dir, Table: folder}
}

// publish brings every Delta log up to m at least, durably. Only then may a file that m has retired be
// deleted (rule 14).
func (s *Store) publish(m *manifest) error {
	if s.published.Load() >= m.Generation {
		return nil
	}
	return s.republish(m)
}

// republish is publish without trust in what this process has written before.
func (s *Store) republish(m *manifest) error {
	for len(m.DeltaOwed) > 0 {
		// A power cut must not take back a version that a log has.
		if err := s.makeDurable(m); err != nil {
			return err
		}
		failure := s.payDelta(m.DeltaOwed)
		latest, err := s.readManifest()
		if err != nil {
			return cmp.Or(failure, err)
		}
		for _, owed := range m.DeltaOwed {
			// The table was dropped meanwhile, and this may have brought some of its log back.
			if owed.Path != "" && latest.spent(owed.Folder) {
				if err = s.makeDurable(latest); err == nil {
					err = s.deltaLog(owed.Folder).Erase()
				}
				failure = cmp.Or(failure, err)
			}
		}
		if failure == nil {
			break
		}
		if latest.Generation == m.Generation {
			return failure
		}
		m = latest // what failed may be owed no more
	}
	s.published.Store(m.Generation)
	return nil
}

// payDelta writes what is owed, in order. A log that fails holds up no other.
func (s *Store) payDelta(all []owedDelta) (failure error) {
	failed := map[string]bool{}
	for _, owed := range all {
		if failed[owed.Folder] {
			continue
		}
		var content deltaText
		var err error
		if log := s.deltaLog(owed.Folder); owed.Path == "" {
			err = log.Erase()
		} else if err = readSealed(s, owed.Path, &content, func() error { return nil }); err == nil {
			err = log.Write(owed.Version, content.Text)
		}
		failed[owed.Folder], failure = err != nil, cmp.Or(failure, err)
	}
	return failure
}

// strayLog reports whether a file is in a Delta log, and whether that log's table was dropped.
func (m *manifest) strayLog(name string) (inLog, stray bool) {
	folder, _, inLog := strings.Cut(name, "/"+delta.Folder+"/")
	return inLog, inLog && m.spent(folder)
}

// DeltaLocation returns the folder that a Delta reader opens, once the table is exported.
func (s *Snapshot) DeltaLocation(t *catalog.Table) string { return s.store.path(s.table(t).Folder) }

// ExportDelta returns the change that gives a table a Delta log. If it has one, that is brought up to date,
// and there is no change.
func (s *Snapshot) ExportDelta(t *catalog.Table) (*Change, error) {
	committed := s.base.table(t.ID)
	if committed == nil {
		committed = &table{Folder: s.table(t).Folder}
	}
	log, change := s.store.deltaLog(committed.Folder), &Change{Kind: exportKind, Table: t, lostLog: committed.Delta.ID}
	if committed.Delta.ID == "" {
		exists, err := log.Check(-1)
		if !exists || err != nil {
			return change, err
		}
		latest, err := s.store.readManifest()
		if err == nil && !slices.ContainsFunc(latest.Tables, func(o *table) bool { return o.Folder == log.Table && o.Delta.ID != "" }) {
			err = log.Foreign(0)
		}
		return change, err
	}
	failure := s.store.republish(s.base)
	exists, err := log.Check(committed.Delta.Version)
	// While version 0 is owed, another process may write it at any moment.
	unborn := slices.ContainsFunc(s.base.DeltaOwed, func(o owedDelta) bool { return o.Folder == log.Table && o.Version == 0 })
	if exists || unborn || err != nil {
		return nil, cmp.Or(failure, err)
	}
	return change, nil
}
