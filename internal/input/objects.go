package input

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/penstockdb/penstock/internal/vec"
	"github.com/penstockdb/penstock/internal/vfs"
)

// findObjects is Find for a pattern that is a URL. It lists one level at a time, and of each only the
// names that start as the pattern does.
func (o *Opener) findObjects(pattern string) ([]File, error) {
	store, err := o.source(pattern)
	if err != nil {
		return nil, err
	}
	url := o.Path(pattern)
	root := vfs.Dir(url[:strings.IndexAny(url, "*?[")])
	levels := strings.Split(url[len(root)+1:], "/")
	var files []File
	for dirs := []string{root}; len(levels) > 0; levels = levels[1:] {
		var below []string
		level, last := levels[0], len(levels) == 1
		for _, dir := range dirs {
			entries, err := store.List(dir, level[:strings.IndexAny(level+"*", `*?[\`)])
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, failure(pattern, err)
			}
			for _, e := range entries {
				info, _ := e.Info() // the listing has it
				if matches, _ := path.Match(level, e.Name()); matches && last && !e.IsDir() {
					files = append(files, fileOf(vfs.Join(dir, e.Name()), info))
				} else if matches && e.IsDir() {
					below = append(below, vfs.Join(dir, e.Name()))
				}
			}
		}
		dirs = below
	}
	if files == nil {
		return nil, noMatch(pattern, "a * does not cross a /, so write one for each level of folders")
	}
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
	o.heads.coming = files
	return files, nil
}

// The reads of a download grow from what binding needs to what makes a request worth its wait.
const (
	headBytes  = 64 << 10
	chunkBytes = 8 << 20
)

// heads spares binding, which peeks at each file several times and at one after another, most of its waits.
type heads struct {
	coming  []File // what a pattern has matched, from the last one fetched on
	fetched []head
}

type head struct {
	File
	bytes []byte
	err   error
}

// head returns the first bytes of an object, and fetches those of the next few with them.
func (o *Opener) head(f File) ([]byte, error) {
	h := &o.heads
	same := func(other File) bool { return other.Name == f.Name && other.Tag == f.Tag }
	if at := slices.IndexFunc(h.fetched, func(h head) bool { return same(h.File) }); at >= 0 {
		return h.fetched[at].bytes, h.fetched[at].err
	}
	store, err := o.source(f.Name)
	if err != nil {
		return nil, err
	}
	h.fetched = []head{{File: f}}
	if at := slices.IndexFunc(h.coming, same); at >= 0 {
		h.coming = h.coming[at:]
		for _, next := range h.coming[1:min(len(h.coming), store.Overlap())] {
			h.fetched = append(h.fetched, head{File: next})
		}
	}
	vfs.Each(store, h.fetched, func(h *head) {
		if h.Size > 0 {
			h.bytes = make([]byte, min(h.Size, headBytes))
			h.err = o.ReadAt(h.File, h.bytes, 0)
		}
	})
	return h.fetched[0].bytes, h.fetched[0].err
}

// download reads an object from its start, in few requests.
type download struct {
	opener         *Opener
	file           File
	peek           bool
	next           int64
	buffer, unread []byte
	err            error
}

func (o *Opener) download(f File, peek bool) io.Reader {
	return &download{opener: o, file: f, peek: peek}
}

func (d *download) Read(p []byte) (int, error) {
	if len(d.unread) == 0 && d.err == nil {
		d.err = d.fill()
		d.next += int64(len(d.unread))
	}
	if d.err != nil {
		return 0, d.err
	}
	n := copy(p, d.unread)
	d.unread = d.unread[n:]
	return n, nil
}

func (d *download) fill() (err error) {
	size := min(chunkBytes, d.file.Size-d.next)
	switch {
	case size == 0:
		return io.EOF
	case d.peek && d.next == 0:
		d.unread, err = d.opener.head(d.file)
		return err
	case d.peek:
		size = min(size, 4*d.next)
	}
	d.buffer = vec.Resize(d.buffer[:0], int(size))
	d.unread = d.buffer
	return d.opener.ReadAt(d.file, d.buffer, d.next)
}

// objectReader lets Parquet's reader gather the columns of a row group.
type objectReader struct{ fileReader }

// ReadRanges implements vfs.Distant.
func (r objectReader) ReadRanges(ranges []vfs.Range) error {
	return r.opener.with(r.file, func(file vfs.Reader) error { return file.(vfs.Distant).ReadRanges(ranges) })
}
