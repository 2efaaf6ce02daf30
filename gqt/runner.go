package gqt

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/penstockdb/penstock"
	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/memhost"
	"github.com/penstockdb/penstock/internal/round"
	"github.com/penstockdb/penstock/internal/vfs"
)

// runner runs one file under one variant.
type runner struct {
	variant
	ctx     context.Context
	update  bool
	under   string
	objects penstock.ObjectStore

	dir, home string // of the case's files, and the one that has its database
	hosts     memhost.Hosts
	db        *penstock.DB
	worker    *penstock.DB // nil unless the variant is divided
	session   *penstock.Session
}

// runAll returns the line of the first block that fails, and why.
func (r *runner) runAll(blocks []*block) (line int, err error) {
	if r.dir, err = os.MkdirTemp("", "gqt-"); err != nil {
		return 0, err
	}
	defer func() { err = cmp.Or(err, r.close(), r.removeHome(), os.RemoveAll(r.dir)) }()
	if r.home = r.dir; r.under != "" {
		r.home = vfs.Join(r.under, "gqt-"+rand.Text())
	}
	if err := r.reopen(); err != nil {
		return 0, err
	}
	for _, b := range blocks {
		if err := r.run(b); err != nil {
			return b.line, err
		}
	}
	return 0, nil
}

func (r *runner) removeHome() error {
	if !vfs.IsURL(r.home) {
		return os.RemoveAll(r.home)
	}
	files, err := vfs.Stores{Plugin: r.objects}.At(context.WithoutCancel(r.ctx), r.home)
	if err != nil {
		return err
	}
	return vfs.Empty(files, r.home)
}

func (r *runner) close() error {
	if r.db == nil {
		return nil
	}
	if r.worker != nil {
		return errors.Join(r.db.Close(), r.worker.Close())
	}
	return r.db.Close()
}

func (r *runner) reopen() (err error) {
	if err = r.close(); err != nil {
		return err
	}
	// The width and the memory are fixed so that plans are the same on every machine.
	dir, options := vfs.Join(r.home, "db"), penstock.Options{Threads: 4, MemoryLimit: 4 << 30, WorkDir: r.dir, Routing: r.hooks(&r.hosts), ObjectStore: r.objects}
	if r.divided {
		var work round.Worker
		if r.worker, err = penstock.Open(dir, &penstock.Options{Threads: 2, Cluster: round.Member(&work)}); err != nil {
			return err
		}
		options.Cluster = round.Client(round.Here(&work))
	}
	if r.db, err = penstock.Open(dir, &options); err != nil {
		return err
	}
	r.session = r.db.Session()
	_, err = r.session.Exec(r.ctx, r.settings)
	return err
}

func (r *runner) run(b *block) error {
	switch directive := strings.Join(b.words, " "); {
	case directive == "":
		return nil
	case directive == "reopen" && (b.body != nil || b.divided):
		return errors.New("reopen has no body; an empty line ends a block")
	case directive == "statement ok" && b.body == nil:
		return errors.New("the block needs a statement; an empty line ends a block")
	case directive == "reopen":
		return r.reopen()
	case b.words[0] == "file" && len(b.words) > 1:
		return r.writeFile(b)
	case directive == "statement ok":
		receipt, err := r.session.Exec(r.ctx, strings.Join(b.body, "\n"))
		if err != nil {
			return unexpected(err)
		}
		receipt.Warnings = slices.DeleteFunc(receipt.Warnings, func(w string) bool { return r.divided && strings.Contains(w, " runs locally, ") })
		return r.compareFields(b, receiptFields(receipt))
	case strings.HasPrefix(directive, "statement error ") && len(b.words) == 3:
		return r.refused(b, penstock.Code(b.words[2]))
	case directive == "query", directive == "query names", strings.HasPrefix(directive, "query only "):
		statement := strings.Join(b.body, "\n")
		return r.query(b, statement, r.sharesResult(statement))
	case directive == "plan":
		return r.query(b, "EXPLAIN "+strings.Join(b.body, "\n"), !r.isReplay())
	default:
		return fmt.Errorf("%q is no directive; an empty line ends a block", directive)
	}
}

func unexpected(err error) error {
	return fmt.Errorf("unexpected error:\n%s", lines(errorFields(errs.From(err)).all()))
}

func (r *runner) writeFile(b *block) error {
	if !filepath.IsLocal(b.words[1]) {
		return fmt.Errorf("the file %s is outside the case's folder", b.words[1])
	}
	data, err := b.content()
	if err != nil {
		return err
	}
	path := filepath.Join(r.dir, b.words[1])
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o666)
}

func (r *runner) refused(b *block, code penstock.Code) error {
	_, err := r.session.Exec(r.ctx, strings.Join(b.body, "\n"))
	if err == nil {
		return errors.New("the statement succeeded")
	}
	if penstock.CodeOf(err) != code {
		return unexpected(err)
	}
	got := errorFields(errs.From(err))
	for i := range got { // each variant has a folder of its own
		got[i].value = strings.NewReplacer(r.dir, ".", r.home, ".").Replace(got[i].value)
	}
	if !r.isReplay() {
		b.refusal = got.all()
	} else if err := differ(b.refusal, got.all()); err != nil {
		return err
	}
	return r.compareFields(b, got)
}

func (r *runner) query(b *block, statement string, compare bool) error {
	rows, err := r.session.Query(r.ctx, statement)
	if err != nil {
		return unexpected(err)
	}
	got, err := resultLines(rows, len(b.words) == 2, b.words[min(2, len(b.words)):])
	if err != nil {
		return unexpected(err)
	}
	if !compare {
		return nil
	}
	if r.update {
		b.expected, b.divided = got, true
	}
	return differ(b.expected, got)
}
