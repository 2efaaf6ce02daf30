package storage

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/vfs"
)

// folderManifest is the manifest.json of one partition of an external table.
type folderManifest struct {
	Generation int64    `json:"generation"`
	Files      []string `json:"files"`
	// Superseded is nil in another program's manifest, which never gains the key (rule 10).
	Superseded *[]identity `json:"superseded,omitempty"`
	// SweepEpoch rises before VACUUM deletes outputs whose writer may yet try to commit (rule 7).
	SweepEpoch int64 `json:"sweep_epoch,omitempty"`

	encoded []byte
}

// identity tells a file from a later one of the same name.
type identity struct {
	Name     string    `json:"name"`
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified"`
	Tag      string    `json:"etag,omitempty"`
}

func identityOf(info fs.FileInfo) identity {
	return identity{info.Name(), info.Size(), info.ModTime().UTC(), vfs.Tag(info)}
}

func (i identity) is(o identity) bool {
	return i.Name == o.Name && i.Size == o.Size && i.Modified.Equal(o.Modified) && i.Tag == o.Tag
}

func (m *folderManifest) ours() bool { return m != nil && m.Superseded != nil }

func (m *folderManifest) supersedes(file identity) bool {
	return m.ours() && slices.ContainsFunc(*m.Superseded, file.is)
}

// listable reports whether a manifest can name a file so. JSON would change a name that is not UTF-8.
func listable(name string) bool {
	return filepath.IsLocal(name) && !strings.ContainsAny(name, `/\`) && utf8.ValidString(name) && name != "." && name != manifestFile && name != lockFile
}

// validate keeps rule 1: every entry is a file of the folder itself, and none comes twice.
func (m *folderManifest) validate() error {
	if m.Files == nil {
		return errors.New(`it has no list of "files"`)
	}
	listed := map[string]bool{}
	for _, name := range m.Files {
		if !listable(name) || listed[name] {
			return fmt.Errorf("entry %q is not a file of its folder, or comes twice", name)
		}
		listed[name] = true
	}
	if m.ours() && slices.ContainsFunc(*m.Superseded, func(i identity) bool { return !listable(i.Name) }) {
		return errors.New("a superseded entry is not a file of its folder")
	}
	return nil
}

// readManifest returns nil if the folder has none.
func (f *folder) readManifest() (*folderManifest, error) {
	encoded, err := f.files.Read(f.path(manifestFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return f.decode(encoded)
}

func (f *folder) decode(encoded []byte) (m *folderManifest, err error) {
	if encoded == nil {
		return nil, nil
	}
	m = &folderManifest{encoded: encoded}
	if err = json.Unmarshal(encoded, m); err == nil {
		err = m.validate()
	}
	if err != nil {
		return nil, errs.Damaged(f.path(manifestFile), "%v", err)
	}
	return m, nil
}

// encode keeps the keys that another program put in the manifest.
func (m *folderManifest) encode() ([]byte, error) {
	own, err := json.Marshal(m)
	keys := map[string]json.RawMessage{}
	for _, object := range [][]byte{m.encoded, own} {
		if err == nil && object != nil {
			err = json.Unmarshal(object, &keys)
		}
	}
	if err = errors.Join(err, m.validate()); err != nil {
		return nil, err
	}
	encoded, err := json.MarshalIndent(keys, "", "  ")
	return append(encoded, '\n'), err
}

// update replaces the manifest by what change makes of it (rule 8).
// change gets nil if there is none, and returns nil to leave it. If the new manifest may be in
// place despite an error, that is commit_unknown.
func (f *folder) update(change func(*folderManifest) (*folderManifest, error)) error {
	var m *folderManifest
	err := f.files.Update(f.dir, manifestFile, func(stored []byte) (_ []byte, err error) {
		if m, err = f.decode(stored); err == nil {
			m, err = change(m)
		}
		if m == nil || err != nil {
			return nil, err
		}
		return m.encode()
	})
	if doubt, ok := errors.AsType[*vfs.Doubt](err); ok {
		e := errs.New(errs.CommitUnknown, "generation %d may or may not be committed: %v", m.Generation, err)
		e.File, e.Err = f.path(manifestFile), doubt.Err
		return errs.Hinted(e, "the rows are the same either way; once the storage works again, this file has the generation, and VACUUM clears up")
	}
	return err
}

// certain returns the cause of commit_unknown, for an update that changes nothing a reader sees.
func certain(err error) error {
	if e, ok := errors.AsType[*errs.Error](err); ok && e.Code == errs.CommitUnknown {
		return e.Err
	}
	return err
}
