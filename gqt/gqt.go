// Package gqt runs golden-query files, which docs/testing.md describes.
package gqt

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Options are how to run a file.
type Options struct {
	// Update writes the results into the file, in place of what it expects.
	Update bool
}

// variants are the settings that a file runs under. The first gives the expected results, and the
// others must give the same.
var variants = []string{
	"",
	"SET threads = 1; SET slice_bytes = 16; SET batch_rows = 2",
	"SET threads = 3; SET slice_bytes = 7; SET batch_rows = 1",
	"SET threads = 8; SET slice_bytes = 29; SET batch_rows = 3",
}

// Find returns the given files, and the .gqt files under the given folders.
func Find(paths ...string) (files []string, _ error) {
	for _, root := range paths {
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && (path == root || filepath.Ext(path) == ".gqt") {
				files = append(files, path)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	if files == nil {
		return nil, errors.New("there is no .gqt file to run")
	}
	return files, nil
}

// Run runs one file under every variant, each on a new database, up to the first difference.
func Run(ctx context.Context, path string, options Options) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	blocks := parse(string(text))
	for i, settings := range variants {
		r := &runner{ctx: ctx, settings: settings, update: options.Update && i == 0}
		if line, err := r.runAll(blocks); err != nil {
			if settings != "" {
				err = fmt.Errorf("after %s: %w", settings, err)
			}
			return fmt.Errorf("%s:%d: %w", path, line, err)
		}
	}
	if updated := format(blocks); options.Update && updated != string(text) {
		return os.WriteFile(path, []byte(updated), 0o666)
	}
	return nil
}
