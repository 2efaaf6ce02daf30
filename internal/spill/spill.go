// Package spill keeps the bytes that a breaker gathers: in memory while the limit allows, and in a
// temporary file after that. Its callers do the same in both cases.
package spill

import (
	"os"
	"sync"

	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/mem"
	"github.com/penstockdb/penstock/internal/vec"
)

// Store keeps blocks until it is closed. It is safe for concurrent use.
type Store struct {
	mu   sync.Mutex
	held []heldBlock
	file *os.File
	size int64
}

type heldBlock struct {
	data    []byte
	account *mem.Account
}

// Block is some bytes that a Store keeps.
type Block struct {
	data   []byte
	file   *os.File
	offset int64
}

// Keep takes over data, a buffer from package mem, and charges it to account if it stays in memory.
func (s *Store) Keep(account *mem.Account, data []byte) (Block, error) {
	if account.Hold(int64(cap(data))) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.held = append(s.held, heldBlock{data, account})
		return Block{data: data}, nil
	}
	defer mem.Recycle(data)
	account.Spilled.Add(int64(len(data)))
	b, err := s.allot(len(data))
	if err == nil {
		_, err = b.file.WriteAt(data, b.offset)
	}
	if err != nil {
		return b, errs.Hinted(errs.From(err), "this is a spill file: point TMPDIR at a disk with room, or raise memory_limit")
	}
	return b, nil
}

func (s *Store) allot(n int) (_ Block, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "penstock-spill-"); err != nil {
			return Block{}, err
		}
		_ = os.Remove(s.file.Name()) // so that it dies with the process; on Windows, Close does it
	}
	s.size += int64(n)
	return Block{file: s.file, offset: s.size - int64(n)}, nil
}

// Close frees every block.
func (s *Store) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, b := range s.held {
		b.account.Drop(int64(cap(b.data)))
		mem.Recycle(b.data)
	}
	if s.file != nil {
		_, _ = s.file.Close(), os.Remove(s.file.Name()) // nothing in it is wanted
	}
	s.held, s.file = nil, nil
}

// Spilled reports whether the block is on disk.
func (b Block) Spilled() bool { return b.file != nil }

// Read returns bytes from up to to of the block: its own if they are in memory, and otherwise read
// into *scratch.
func (b Block) Read(from, to int, scratch *[]byte) ([]byte, error) {
	if b.file == nil {
		return b.data[from:to], nil
	}
	*scratch = vec.Resize((*scratch)[:0], to-from)
	_, err := b.file.ReadAt(*scratch, b.offset+int64(from))
	return *scratch, err
}
