package storage

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/penstockdb/penstock/catalog"
	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/pq"
	"github.com/penstockdb/penstock/internal/vfs"
)

// An output has this after its name until it is whole, and a writer's lock has this after its id.
const (
	unfinished = ".tmp"
	writerLock = ".lock"
)

// Rewrite replaces files of one external partition. It commits by itself, in that partition's
// manifest, and so is no part of a transaction.
type Rewrite struct {
	folder  *folder
	id      string
	writer  hold
	outputs []string
	drafts  []vfs.Draft
	keep    bool // the manifest names the outputs, or may
}

// Generation returns that of an external partition's manifest, or 0 if it has none.
func (p *Partition) Generation() int64 {
	if p.folder.manifest == nil {
		return 0
	}
	return p.folder.manifest.Generation
}

// Layout returns the schema that holds the rows of some segments of a table.
func Layout(t *catalog.Table, segments []Segment) (*pq.Layout, error) {
	if t.Kind != catalog.External {
		return pq.LayoutOf(FileColumns(t, t.Columns)), nil
	}
	inputs := make([]pq.Input, len(segments))
	for i, s := range segments {
		inputs[i] = pq.Input{Name: s.Path, Footer: s.foreign.footer}
	}
	return pq.Unite(inputs)
}

// Rewrite starts to change an external partition. The caller closes the result.
func (p *Partition) Rewrite() (_ *Rewrite, err error) {
	f := p.folder
	if err := f.rewritable(); err != nil {
		return nil, err
	}
	// What was read may not be durable: a manifest whose writer died before it synced, or the name
	// of a file that the first manifest is about to list (rule 8).
	if err := f.files.Sync(f.dir); err != nil {
		return nil, err
	}
	if f.manifest == nil {
		if err := f.bootstrap(); err != nil {
			return nil, err
		}
	}
	// Other databases may have the same folder, so the writer registers there (rule 6).
	w := &Rewrite{folder: f, id: newID()}
	if w.writer, err = f.guard.register(f.dir, reserved+w.id+writerLock); err != nil {
		return nil, err
	}
	return w, nil
}

// rewritable refuses a folder in which the next manifest would lose rows.
func (f *folder) rewritable() error {
	for _, file := range f.live {
		if !listable(file.Name) {
			return &errs.Error{Code: errs.Corrupt, File: f.path(file.Name), Message: "no manifest can list a file of this name", Hint: "rename it, in UTF-8 and with no backslash"}
		}
	}
	// A first manifest would make an orphan of an earlier output, for VACUUM to delete.
	for _, stray := range f.strays {
		if f.manifest == nil && strings.HasPrefix(filepath.Base(stray.Path), reserved) {
			hint := "restore the manifest; or rename the file so that it does not start with " + reserved + ", which makes its rows live; or delete it"
			return &errs.Error{Code: errs.Corrupt, File: stray.Path, Message: stray.Reason, Hint: hint}
		}
	}
	return nil
}

// bootstrap gives the folder a manifest of its live files, before any output appears (rule 8).
func (f *folder) bootstrap() error {
	first := &folderManifest{Superseded: &[]identity{}}
	for _, file := range f.live {
		first.Files = append(first.Files, file.Name)
	}
	err := f.update(func(m *folderManifest) (*folderManifest, error) {
		if m != nil {
			return nil, folderChanged(f.dir)
		}
		return first, f.unchanged(f.live)
	})
	if err == nil {
		f.manifest = first
	}
	return certain(err)
}

func (f *folder) unchanged(files []*foreignFile) error {
	var identities []identity
	for _, file := range files {
		identities = append(identities, file.identity)
	}
	same, err := f.stillAre(identities)
	if at := slices.Index(same, false); err == nil && at >= 0 {
		return folderChanged(f.path(files[at].Name))
	}
	return err
}

// stillAre reports, for each file, whether it is there and the same.
func (f *folder) stillAre(files []identity) (same []bool, failure error) {
	type look struct {
		identity
		info fs.FileInfo
		err  error
	}
	looks := make([]look, len(files))
	for i := range looks {
		looks[i].identity = files[i]
	}
	vfs.Each(f.files, looks, func(l *look) { l.info, l.err = f.files.Stat(f.path(l.Name)) })
	for _, l := range looks {
		if same = append(same, l.err == nil && l.is(identityOf(l.info))); !errors.Is(l.err, fs.ErrNotExist) {
			failure = cmp.Or(failure, l.err)
		}
	}
	return same, failure
}

// Create starts an output.
func (w *Rewrite) Create(layout *pq.Layout) (*SegmentWriter, error) {
	name := fmt.Sprintf("%s%s-%d.parquet", reserved, w.id, len(w.outputs)+1)
	w.outputs = append(w.outputs, name)
	file, err := w.folder.files.Draft(w.folder.path(name), w.folder.path(name+unfinished))
	if err != nil {
		return nil, err
	}
	w.drafts = append(w.drafts, file)
	return &SegmentWriter{Writer: pq.NewWriter(file, layout), file: file, segment: Segment{Path: w.folder.path(name)}}, nil
}

// Commit makes the swaps the next generation, and then deletes the inputs. It returns a failure
// to delete as a warning.
func (w *Rewrite) Commit(swaps []Swap) (generation int64, warning, _ error) {
	f := w.folder
	if err := w.publishOutputs(); err != nil {
		return 0, nil, err
	}
	files, inputs := f.after(swaps)
	var gone []identity
	for _, file := range inputs {
		gone = append(gone, file.identity)
	}
	err := f.update(func(m *folderManifest) (*folderManifest, error) {
		if m == nil || m.Generation != f.manifest.Generation || m.SweepEpoch != f.manifest.SweepEpoch || m.ours() != f.manifest.ours() || !slices.Equal(m.Files, f.manifest.Files) {
			return nil, folderChanged(f.dir)
		}
		if m.Generation, m.Files = m.Generation+1, files; m.ours() {
			*m.Superseded = append(*m.Superseded, gone...)
		}
		return m, f.unchanged(f.live)
	})
	if errs.CodeOf(err) == errs.CommitUnknown && !f.guard.certain() {
		// A request that got no answer is settled if the generation has gone to one compaction or another (rule 3).
		if m, _ := f.readManifest(); m.ours() && m.Generation == f.manifest.Generation+1 {
			if err = nil; !slices.Equal(m.Files, files) {
				err = folderChanged(f.dir)
			}
		}
	}
	if w.keep = err == nil || errs.CodeOf(err) == errs.CommitUnknown; err != nil {
		return 0, nil, err
	}
	v := &sweep{}
	if warning = f.clear(v, gone); warning == nil && v.warnings != nil {
		warning = errors.New(v.warnings[0])
	}
	if warning != nil && f.manifest.ours() {
		warning = fmt.Errorf("%w; VACUUM tries again", warning)
	} else if warning != nil {
		warning = fmt.Errorf("%w; the manifest is another program's, so VACUUM only reports what is left", warning)
	}
	return f.manifest.Generation + 1, warning, nil
}

func (w *Rewrite) publishOutputs() error {
	for _, draft := range w.drafts {
		if err := draft.Publish(); err != nil {
			return err
		}
	}
	return w.folder.files.Sync(w.folder.dir)
}

// after returns the names of the live files once the swaps are made, and the files that go.
func (f *folder) after(swaps []Swap) (names []string, inputs []*foreignFile) {
	instead := map[*foreignFile][]Segment{}
	for _, swap := range swaps {
		for _, old := range swap.Old {
			instead[old.foreign], inputs = nil, append(inputs, old.foreign)
		}
		instead[swap.Old[0].foreign] = swap.New
	}
	names = []string{}
	for _, file := range f.live {
		outputs, swapped := instead[file]
		if !swapped {
			names = append(names, file.Name)
		}
		for _, output := range outputs {
			names = append(names, filepath.Base(output.Path))
		}
	}
	return names, inputs
}

// Close deletes the outputs unless they were committed, and ends the registration.
func (w *Rewrite) Close() {
	for _, draft := range w.drafts {
		draft.Abort()
	}
	if !w.keep {
		w.folder.files.Remove(w.folder.dir, w.outputs...) // what stays is an orphan, which no reader sees and VACUUM deletes
	}
	w.writer.release()
}
