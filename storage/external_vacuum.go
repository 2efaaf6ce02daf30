package storage

import (
	"fmt"
	"slices"
	"strings"

	"github.com/penstockdb/penstock/catalog"
	"github.com/penstockdb/penstock/internal/vfs"
)

// clear deletes files that a durable manifest has replaced. Only when that is durable too does it
// drop their entries (rule 9), which is no new generation.
//
// It deletes under the folder's lock. Otherwise, between its look at a file and the deletion,
// another could delete the file and a new one take the name.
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
			err = f.store.fs.SyncDir(f.dir)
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
	for _, file := range replaced {
		same, err := f.stillIs(file)
		if err != nil {
			return nil, err
		}
		path := f.path(file.Name)
		swept := Swept{Path: path, Bytes: file.Size, Reason: "it was replaced"}
		gone[file.comparable()] = !same || !slices.Contains(m.Files, file.Name) && v.delete(swept, func() error { return vfs.RemoveIfThere(f.store.fs, path) })
	}
	return gone, nil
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
	entries, err := f.store.fs.List(f.dir)
	if err != nil {
		return err
	}
	var orphans []identity
	for _, e := range entries {
		rest, ours := strings.CutPrefix(e.Name(), reserved)
		if !ours {
			continue
		}
		id, _, _ := strings.Cut(strings.TrimSuffix(rest, writerLock), "-")
		info, infoErr := e.Info()
		if writing, err := f.store.isHeldAt(f.path(reserved + id + writerLock)); err != nil {
			return err
		} else if !writing && infoErr == nil && !strings.HasSuffix(rest, writerLock) {
			orphans = append(orphans, identityOf(info))
		}
	}
	if err := f.read(0); err != nil {
		return err
	}
	v.swept = append(v.swept, f.strays...)
	// The manifest's writer may have died before it synced, and a crash must not bring back an older.
	if err := f.store.fs.SyncDir(f.dir); err != nil {
		return err
	}
	for _, file := range orphans {
		if strings.HasSuffix(file.Name, unfinished) || f.manifest.ours() && !slices.Contains(f.manifest.Files, file.Name) && !f.manifest.supersedes(file) {
			path := f.path(file.Name)
			v.delete(Swept{Path: path, Bytes: file.Size, Reason: "no manifest names it"}, func() error { return vfs.RemoveIfThere(f.store.fs, path) })
		}
	}
	if !f.manifest.ours() {
		return nil
	}
	return f.clear(v, *f.manifest.Superseded)
}
