package storage

import (
	"fmt"
	"slices"
	"strings"

	"github.com/penstockdb/penstock/catalog"
	"github.com/penstockdb/penstock/internal/vfs"
)

// clear deletes files that a durable manifest has replaced, unless another has taken the name. Only
// when that is durable too does it drop their entries (rule 9), which is no new generation.
func (f *folder) clear(v *sweep, replaced []identity) error {
	done := map[identity]bool{}
	for _, file := range replaced {
		same, err := f.stillIs(file)
		if err != nil {
			return err
		}
		path := f.path(file.Name)
		swept := Swept{Path: path, Bytes: file.Size, Reason: "it was replaced"}
		done[file.comparable()] = !same || v.delete(swept, func() error { return vfs.RemoveIfThere(f.store.fs, path) })
	}
	if len(replaced) == 0 || v.dry {
		return nil
	}
	if err := f.store.fs.SyncDir(f.dir); err != nil {
		return err
	}
	return certain(f.update(func(m *folderManifest) (*folderManifest, error) {
		if !m.ours() {
			return nil, nil
		}
		*m.Superseded = slices.DeleteFunc(*m.Superseded, func(file identity) bool { return done[file.comparable()] })
		return m, nil
	}))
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
	return f.clear(v, slices.DeleteFunc(slices.Clone(*f.manifest.Superseded), func(file identity) bool { return slices.Contains(f.manifest.Files, file.Name) }))
}
