package storage

import (
	"errors"
	"io"
	"io/fs"
	"strconv"
	"syscall"

	"github.com/penstockdb/penstock/internal/vfs"
)

// held is a shared lock on a file whose name says what is held: a version, or a writer's id. It
// dies with its process.
type held struct {
	store *Store
	name  string
	lock  io.Closer
}

func (s *Store) hold(name string) (h *held, err error) {
	h = &held{store: s, name: name}
	if h.lock, err = s.fs.Lock(s.path(name), vfs.Shared); errors.Is(err, fs.ErrNotExist) {
		err = s.inFolder(name, func(path string) error {
			h.lock, err = s.fs.Lock(path, vfs.Shared)
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	return h, nil
}

// release lets go, and removes the file if nobody else holds it. It accepts nil.
func (h *held) release() {
	if h != nil {
		_ = h.lock.Close()
		_, _ = h.store.isHeldAt(h.store.path(h.name)) // a file that stays is harmless, and the next look removes it
	}
}

// isHeldAt reports whether any process holds a file, and removes it if none does.
func (s *Store) isHeldAt(path string) (bool, error) {
	lock, err := s.fs.Lock(path, vfs.TryExclusive)
	if errors.Is(err, vfs.ErrLocked) {
		return true, nil
	}
	if err != nil {
		return false, err
	}
	_ = s.fs.Remove(path)
	return false, lock.Close()
}

// holders returns the names in a folder that some process holds.
func (s *Store) holders(dir string) (names []string, _ error) {
	entries, err := s.fs.List(s.path(dir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, e := range entries {
		if held, err := s.isHeldAt(s.path(dir + "/" + e.Name())); err != nil {
			return nil, err
		} else if held {
			names = append(names, e.Name())
		}
	}
	return names, nil
}

// pinLatest returns the latest manifest, whose files stay until the pin is released (rule 5).
func (s *Store) pinLatest() (*manifest, *held, error) {
	m, err := s.readManifest()
	for err == nil {
		if m == absent {
			return m, nil, nil
		}
		pin, holdErr := s.hold(pinsDir + "/" + strconv.FormatInt(m.Generation, 10))
		if readOnly(holdErr) {
			return m, nil, nil // if someone else may write here, a file can vanish, which is an error
		}
		if holdErr != nil {
			return nil, nil, holdErr
		}
		pinned := m
		if m, err = s.readManifest(); err == nil && m.Generation == pinned.Generation {
			return m, pin, nil
		}
		pin.release()
	}
	return nil, nil, err
}

func readOnly(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)
}

// register makes the transaction known as a writer before it has any file (rule 6).
func (t *Txn) register() (err error) {
	if t.writer != nil {
		return nil
	}
	if t.base == absent {
		if err := t.store.create(); err != nil {
			return err
		}
	}
	if t.writer, err = t.store.hold(writersDir + "/" + t.id); err == nil && t.base == absent {
		// Files that the transaction replaces itself need some pin to protect them.
		var pin *held
		pin, err = t.store.hold(pinsDir + "/0")
		t.pins = append(t.pins, pin)
	}
	return err
}
