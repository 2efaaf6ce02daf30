package input

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

func decompressor(name string) func(io.Reader) (io.ReadCloser, error) {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".gz":
		return func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) }
	case ".zst":
		return func(r io.Reader) (io.ReadCloser, error) {
			d, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
			if err != nil {
				return nil, err
			}
			return d.IOReadCloser(), nil
		}
	}
	return nil
}

// stream reads the text of a file from its start.
type stream struct {
	input File
	file  *os.File
	text  io.ReadCloser
}

// Peek opens a file to read its first lines. It does not use up a pipe.
func (o *Opener) Peek(f File) (io.ReadCloser, error) { return o.open(f, true) }

// Open opens a file to read all of it.
func (o *Opener) Open(f File) (io.ReadCloser, error) { return o.open(f, false) }

func (o *Opener) open(f File, peek bool) (_ io.ReadCloser, err error) {
	s := &stream{input: f}
	p := o.pipes[f.Name]
	if p != nil {
		s.file = p.file
	} else if s.file, err = os.Open(o.Path(f.Name)); err != nil {
		return nil, failure(f.Name, err)
	}
	var raw io.Reader = s.file
	if f.Pipe {
		if p == nil {
			if p = (&pipe{file: s.file}); o.pipes == nil {
				o.pipes = map[string]*pipe{}
			}
			o.pipes[f.Name] = p
		}
		if raw = Interruptible(o.Ctx, raw); peek {
			raw = io.TeeReader(raw, &p.head)
		}
		raw = io.MultiReader(bytes.NewReader(p.head.Bytes()), raw)
	}
	s.text = io.NopCloser(raw)
	if decompress := decompressor(f.Name); decompress != nil {
		text, err := decompress(raw)
		if err == io.EOF || f.Size == 0 && !f.Pipe { //nolint:errorlint // as a Reader returns it
			err = io.ErrUnexpectedEOF // even an archive of nothing has a header
		}
		if err != nil {
			_ = s.Close()
			return nil, failure(f.Name, err)
		}
		s.text = text
	}
	return s, nil
}

// Read implements io.Reader.
func (s *stream) Read(p []byte) (int, error) {
	n, err := s.text.Read(p)
	if err == nil {
		return n, nil
	}
	if changed := unchanged(s.input, s.file); changed != nil {
		return n, changed
	}
	if err == io.EOF {
		return n, err
	}
	return n, failure(s.input.Name, err)
}

// Close closes the stream. A pipe stays open until its Opener closes.
func (s *stream) Close() error {
	_ = s.text.Close() // Read has reported whatever this could
	if s.input.Pipe {
		return nil
	}
	return s.file.Close()
}
