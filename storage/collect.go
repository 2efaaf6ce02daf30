package storage

import (
	"errors"
	"slices"
	"strconv"
)

// pins are the generations that readers hold.
type pins []int64

func (s *Store) pinned() (held pins, _ error) {
	names, err := s.holders(pinsDir)
	for _, name := range names {
		if generation, err := strconv.ParseInt(name, 10, 64); err == nil {
			held = append(held, generation)
		}
	}
	return held, err
}

func (p pins) need(r retired) bool {
	return slices.ContainsFunc(p, func(g int64) bool { return r.Since <= g && g < r.Until })
}

func (r retired) isLocal() bool { return r.Remote.Handle == "" }

// collect deletes the retired files of m that no reader needs, and returns those that are gone.
// m was read before the pins are, so a reader that pins later finds its version outdated (rule 5).
func (s *Store) collect(m *manifest) (gone map[string]bool, _ error) {
	if len(m.Retired) == 0 {
		return nil, nil
	}
	pins, err := s.pinned()
	if err != nil {
		return nil, err
	}
	unneeded := slices.DeleteFunc(slices.Clone(m.Retired), pins.need)
	if len(unneeded) == 0 {
		return nil, nil
	}
	if err := s.makeDurable(m); err != nil {
		return nil, err
	}
	var failures []error
	if gone, err = s.collectRemote(slices.DeleteFunc(slices.Clone(unneeded), retired.isLocal), false); err != nil {
		failures = append(failures, err)
	}
	for _, r := range unneeded {
		if !r.isLocal() {
			continue
		}
		if err := s.remove(r.Path); err != nil {
			failures = append(failures, err)
		} else {
			gone[r.Path] = true
		}
	}
	return gone, errors.Join(failures[:min(len(failures), 3)]...)
}

// makeDurable sees to it that no crash brings back a manifest older than m, which would name
// files that are about to be deleted. Its writer may have died between the rename and the sync.
func (s *Store) makeDurable(m *manifest) error {
	if s.durable.Load() >= m.Generation {
		return nil
	}
	err := s.fs.SyncDir(s.dir)
	if err == nil {
		s.durable.Store(m.Generation)
	}
	return err
}
