package storage

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/penstockdb/penstock/catalog"
)

// clear deletes files that a durable manifest has replaced. Only when that is durable too does it
// drop their entries (rule 9), which is no new generation.
//
// It deletes inside the update, which on a disk holds the folder's lock. Otherwise, between its look at a
// file and the deletion, another could delete the file and a new one take the name.
func (f *folder) clear(v *sweep, replaced []identity) error {
	if len(replaced) == 0 {
		return nil
	}
	if v.dry {
		_, err := f.deleteUnlisted(v, f.manifest, replaced)
		return err
	}
	return certain(f.update(func(m *folderManifest) (*folderManifest, error) {
		if m == nil {
			return nil, folderChanged(f.dir) // with no manifest, the files are live again
		}
		gone, err := f.deleteUnlisted(v, m, replaced)
		if err == nil {
			err = f.files.Sync(f.dir)
		}
		if err != nil || !m.ours() {
			return nil, err
		}
		*m.Superseded = slices.DeleteFunc(*m.Superseded, func(file identity) bool { return gone[file.comparable()] })
		return m, nil
	}))
}

// deleteUnlisted spares a file that m lists, or that has taken the name of a replaced one. It
// returns those of replaced that are no longer there.
func (f *folder) deleteUnlisted(v *sweep, m *folderManifest, replaced []identity) (gone map[identity]bool, _ error) {
	gone = map[identity]bool{}
	// In small batches, so that little time passes between the look and the deletion.
	for batch := range slices.Chunk(replaced, f.files.Overlap()) {
		same, err := f.stillAre(batch)
		if err != nil {
			return nil, err
		}
		var doomed []identity
		for i, file := range batch {
			if gone[file.comparable()] = !same[i]; same[i] && !slices.Contains(m.Files, file.Name) {
				doomed = append(doomed, file)
			}
		}
		for _, file := range f.delete(v, doomed, "it was replaced") {
			gone[file.comparable()] = true
		}
	}
	return gone, nil
}

// delete returns the files that are now gone.
func (f *folder) delete(v *sweep, files []identity, reason string) (gone []identity) {
	var names []string
	for i := 0; i < len(files) && !v.dry; i++ {
		names = append(names, files[i].Name)
	}
	failed := f.files.Remove(f.dir, names...)
	for _, file := range files {
		if v.report(Swept{Path: f.path(file.Name), Bytes: file.Size, Reason: reason}, failed[file.Name]) {
			gone = append(gone, file)
		}
	}
	return gone
}

// comparable returns the identity in the form that == is right for.
func (i identity) comparable() identity {
	i.Modified = i.Modified.UTC().Round(0)
	return i
}

// vacuumExternal goes on past a partition that it cannot read, and warns of it.
func (s *Store) vacuumExternal(v *sweep, t *catalog.Table) {
	partitions, err := s.walk(t, nil, func(warning string) { v.warnings = append(v.warnings, warning) })
	if err != nil {
		partitions, v.warnings = nil, append(v.warnings, fmt.Sprintf("table %s was not vacuumed: %v", t.Name, err))
	}
	for _, p := range partitions {
		if err := p.folder.vacuum(v); err != nil {
			v.warnings = append(v.warnings, fmt.Sprintf("%s was not vacuumed: %v", p.folder.dir, err))
		}
	}
}

// vacuum lists the files, then the writers, and then reads the manifest (rule 6).
func (f *folder) vacuum(v *sweep) error {
	entries, err := f.files.List(f.dir, reserved)
	if err != nil {
		return err
	}
	var orphans []identity
	for _, e := range entries {
		rest := strings.TrimPrefix(e.Name(), reserved)
		id, _, _ := strings.Cut(strings.TrimSuffix(rest, writerLock), "-")
		info, infoErr := e.Info()
		if writing, err := f.guard.registered(f.dir, reserved+id+writerLock); err != nil {
			return err
		} else if !writing && infoErr == nil && !strings.HasSuffix(rest, writerLock) {
			orphans = append(orphans, identityOf(info))
		}
	}
	if err := f.read(new(atomic.Int64)); err != nil {
		return err
	}
	v.swept = append(v.swept, f.strays...)
	// The manifest's writer may have died before it synced, and a crash must not bring back an older.
	if err := f.files.Sync(f.dir); err != nil {
		return err
	}
	orphans = slices.DeleteFunc(orphans, func(file identity) bool {
		if !f.manifest.disowns(file) {
			return true
		}
		young := f.guard.young(file.Modified)
		if young {
			v.spare(f.path(file.Name), file.Size)
		}
		return young
	})
	if len(orphans) > 0 && !f.guard.certain() && !v.dry && f.manifest.ours() {
		if err := f.raiseEpoch(); err != nil {
			return err
		}
		orphans = slices.DeleteFunc(orphans, func(file identity) bool { return !f.manifest.disowns(file) })
	}
	f.delete(v, orphans, "no manifest names it")
	if !f.manifest.ours() {
		return nil
	}
	return f.clear(v, *f.manifest.Superseded)
}

// disowns reports whether a file with the reserved prefix is of no use once its writer has gone.
func (m *folderManifest) disowns(file identity) bool {
	return strings.HasSuffix(file.Name, unfinished) || m.ours() && !slices.Contains(m.Files, file.Name) && !m.supersedes(file)
}

// raiseEpoch makes every compaction that is under way fail at its commit (rule 7).
func (f *folder) raiseEpoch() error {
	return certain(f.update(func(m *folderManifest) (*folderManifest, error) {
		if !m.ours() {
			return nil, folderChanged(f.dir)
		}
		m.SweepEpoch++
		f.manifest = m
		return m, nil
	}))
}
