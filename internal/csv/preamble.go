package csv

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/penstockdb/penstock/internal/errs"
)

// Preamble is all that comes before the first record of data.
type Preamble struct {
	Bytes   int64
	Lines   int64
	Skipped int64 // of those lines, the ones that are not the header

	Header     []string // nil if none was asked for, or the file ends first
	HeaderLine int64
}

// ReadPreamble passes over a byte order mark and skip lines, then reads the header if there is to
// be one. Of a header with more than mostFields it returns one more than that.
func ReadPreamble(file io.Reader, d *Dialect, skip int64, header bool, mostFields int) (Preamble, error) {
	var p Preamble
	r := bufio.NewReader(file)
	mark, err := r.Peek(3)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return p, err
	case bytes.HasPrefix(mark, []byte("\xff\xfe")), bytes.HasPrefix(mark, []byte("\xfe\xff")):
		e := errs.Hinted(errs.New(errs.CSV, "the file is in UTF-16"), "save it with the UTF-8 encoding")
		e.Line = 1
		return p, e
	case string(mark) == "\ufeff":
		n, _ := r.Discard(len(mark)) // peeked bytes cannot fail
		p.Bytes = int64(n)
	}
	if err := p.skipLines(r, skip); err != nil || !header {
		return p, err
	}
	return p, p.readHeader(r, d, mostFields)
}

func (p *Preamble) skipLines(r *bufio.Reader, lines int64) error {
	for last := byte('\n'); p.Lines < lines || last == '\r'; {
		c, err := r.ReadByte()
		switch {
		case errors.Is(err, io.EOF):
			if !isLineEnd(last) {
				p.Skipped++
			}
			return nil
		case err != nil:
			return err
		case last == '\r' && c == '\n':
		case p.Lines == lines:
			return r.UnreadByte()
		case isLineEnd(c):
			p.Lines++
			p.Skipped++
		}
		p.Bytes, last = p.Bytes+1, c
	}
	return nil
}

// readHeader reads the first record with the cutter and splitter that read the rest.
func (p *Preamble) readHeader(r io.Reader, d *Dialect, mostFields int) error {
	const step = 16 << 10
	cutter, carry, unread := Cutter{Dialect: *d}, Carry{}, 0
	defer carry.Release()
	var s Splitter
	for final := false; !final && p.Header == nil; {
		text := NewText(step)
		n, last, err := text.Fill(r)
		if err != nil {
			return err
		}
		text, carry, final = cutter.Cut(carry, cutter.Survey(text), last)
		unread += n
		s.Reset(&text, d, Shape{Fields: mostFields + 1, MinFields: 1, dropExtra: true}, step)
		for s.pos < s.end && s.Fault == nil && s.row == 0 {
			s.record()
		}
		if s.Fault != nil {
			s.Fault.Err.Line = p.Lines + int64(s.Lines.Line(0)) + 1
			return s.Fault.Err
		}
		if s.row > 0 {
			p.Header, p.HeaderLine = s.names(), p.Lines+int64(s.Lines.Line(0))+1
		}
		used := min(s.pos-text.start, unread) // the cutter may have added a line end
		p.Bytes, unread = p.Bytes+int64(used), unread-used
		p.Lines, p.Skipped = p.Lines+int64(s.Lines.Count), p.Skipped+int64(s.Skipped)
		text.Release()
	}
	return nil
}

// names returns the fields of the one record just split, without those that pad it.
func (s *Splitter) names() (names []string) {
	for i, before := range s.before {
		if int(s.fin[i]) == s.pos {
			break
		}
		field := s.text[before+1 : s.fin[i]]
		if s.dialect.Quote != 0 && s.text[before] == s.dialect.Quote {
			field = s.dialect.AppendUnescaped(nil, field)
		}
		names = append(names, string(field))
	}
	return names
}
