package storage

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/penstockdb/penstock/catalog"
)

// Fate is what a vacuum did with a file that no table reads.
type Fate string

// The fates.
const (
	Deleted     Fate = "deleted"
	WouldDelete Fate = "would delete"
	Left        Fate = "left"
)

// Swept is one such file.
type Swept struct {
	Path   string // absolute, or a handle and a segment
	Bytes  int64
	Fate   Fate
	Reason string
}

// sweep is one vacuum's way of deleting, and its report.
type sweep struct {
	dry      bool
	swept    []Swept
	warnings []string
}

// delete reports whether the file is now gone.
func (v *sweep) delete(file Swept, remove func() error) bool {
	if file.Fate = WouldDelete; !v.dry {
		file.Fate = Deleted
		if err := remove(); err != nil {
			file.Fate, v.warnings = Left, append(v.warnings, "a file could not be deleted: "+err.Error())
		}
	}
	v.swept = append(v.swept, file)
	return file.Fate == Deleted
}

// Vacuum deletes the files that no version, reader or writer needs: of one table or, if that is
// empty, of the database and all its tables.
func (s *Snapshot) Vacuum(ctx context.Context, only catalog.ID, dry bool) (swept []Swept, warnings []string, _ error) {
	return s.store.vacuum(ctx, only, dry)
}

func (s *Store) vacuum(ctx context.Context, only catalog.ID, dry bool) (swept []Swept, warnings []string, _ error) {
	m, err := s.readManifest()
	if err != nil || m == absent {
		return nil, nil, err
	}
	v, folders := &sweep{dry: dry}, []string{tablesDir, listsDir, logDir, versionsDir}
	if t := m.table(only); t != nil {
		folders = []string{t.Folder}
	}
	files, remoteErr := s.listRemote(ctx, m, only)
	for _, folder := range folders {
		if err := s.listAll(folder, &files); err != nil {
			return nil, nil, err
		}
	}
	if err := s.vacuumOwn(v, files); err != nil {
		return nil, nil, err
	}
	for _, t := range m.catalog.Tables() {
		if t.Kind == catalog.External && (only == "" || only == t.ID) {
			s.vacuumExternal(v, t)
		}
	}
	return v.swept, v.warnings, remoteErr
}

// stored is a file or a remote segment that a listing has found.
type stored struct {
	retired
	bytes int64
}

// vacuumOwn takes the files, then lists the writers, and then reads the manifest (rule 6). A file
// whose writer is gone by then is in that manifest, or never will be in any.
func (s *Store) vacuumOwn(v *sweep, files []stored) error {
	writers, err := s.holders(writersDir)
	if err != nil {
		return err
	}
	m, pin, err := s.pinLatest()
	if err != nil {
		return err
	}
	defer pin.release()
	needed, unneeded, err := s.named(m, v.dry)
	if err == nil {
		err = s.makeDurable(m)
	}
	if err != nil {
		return err
	}
	files = slices.DeleteFunc(files, func(file stored) bool {
		writer, _, _ := strings.Cut(path.Base(file.Path), "-")
		return needed[file.Path] || !unneeded[file.Path] && slices.Contains(writers, writer)
	})
	var remote []retired
	for _, file := range files {
		if !file.isLocal() && !unneeded[file.Path] {
			remote = append(remote, file.retired)
		}
	}
	for _, r := range m.Retired {
		if !r.isLocal() && unneeded[r.Path] {
			remote = append(remote, r)
		}
	}
	var released map[string]bool
	if !v.dry {
		released, err = s.collectRemote(remote, true)
	}
	for _, file := range files {
		swept, remove := Swept{Path: s.path(file.Path), Bytes: file.bytes, Reason: "no version names it"}, func() error { return s.remove(file.Path) }
		if unneeded[file.Path] {
			swept.Reason = "it was replaced"
		}
		if !file.isLocal() {
			if swept.Path = file.Remote.Handle + ":" + path.Base(file.Path); !v.dry && !released[file.Path] {
				continue
			}
			remove = func() error { return nil }
		}
		v.delete(swept, remove)
	}
	return err
}

// listAll adds the files under a folder that a writer of ours could have made.
func (s *Store) listAll(folder string, files *[]stored) error {
	extension := ".json"
	if strings.HasPrefix(folder, tablesDir) {
		extension = ".parquet"
	}
	entries, err := s.fs.List(s.path(folder))
	for i := 0; i < len(entries) && (err == nil || errors.Is(err, fs.ErrNotExist)); i++ {
		switch name := folder + "/" + entries[i].Name(); {
		case entries[i].IsDir():
			err = s.listAll(name, files)
		case path.Ext(name) == extension:
			var info fs.FileInfo
			if info, err = entries[i].Info(); err == nil {
				*files = append(*files, stored{retired{Path: name}, info.Size()})
			}
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil // someone else has deleted it
	}
	return err
}

// named returns the files that m names: those that it or a reader needs, and those that it has
// retired and no reader needs. With expire, versions that the next commit would let go count as gone.
func (s *Store) named(m *manifest, expire bool) (needed, unneeded map[string]bool, err error) {
	needed, unneeded = map[string]bool{}, map[string]bool{}
	for _, t := range m.Tables {
		needed[t.Homes.Path] = true
		for _, l := range t.Lists {
			segments, err := s.segments(&l)
			if err != nil {
				return nil, nil, err
			}
			needed[l.Path] = true
			for _, segment := range segments {
				needed[segment.Path] = true
			}
		}
	}
	for _, file := range m.Log {
		needed[file.Path] = true
	}
	oldest, expiring := m.Oldest, []retired(nil)
	if expire {
		if oldest, expiring, err = s.expired(m, time.Now()); err != nil {
			return nil, nil, err
		}
	}
	err = s.commitsAfter(m, oldest, func(c *commit) bool {
		for _, r := range c.Kept {
			needed[r.Path] = true
		}
		return true
	})
	if err != nil {
		return nil, nil, err
	}
	pins, err := s.pinned()
	for _, r := range slices.Concat(m.Retired, expiring) {
		needed[r.Path], unneeded[r.Path] = pins.need(r), !pins.need(r)
	}
	return needed, unneeded, err
}
