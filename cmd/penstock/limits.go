package main

import (
	"fmt"
	"maps"
	"runtime/debug"

	"github.com/penstockdb/penstock"
	"github.com/penstockdb/penstock/cluster/s3"
	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/plan"
)

// objects reads the AWS_ variables and files only once a URL needs them.
var objects = s3.New(nil)

// limits, with the remotes, are the flags of every command that opens a database.
type limits struct {
	Threads     *string `placeholder:"N" help:"The most workers of a statement. The default is the machine's cores."`
	MemoryLimit *string `placeholder:"SIZE" help:"The memory that statements may reserve, such as 256MiB. The default is half of the machine's, or of its cgroup's."`
	remotes     `embed:""`

	settings plan.Settings
}

// check tries these settings and a command's own, so that a wrong one is a wrong flag.
func (l *limits) check(more map[string]*string) error {
	given := map[string]*string{"threads": l.Threads, "memory_limit": l.MemoryLimit}
	maps.Copy(given, more)
	l.settings = plan.DefaultSettings()
	for name, value := range given {
		if value == nil {
			continue
		}
		if err := l.settings.Set(name, *value); err != nil {
			return fmt.Errorf("%w: %s", err, errs.From(err).Hint)
		}
	}
	return l.dial()
}

func (l *limits) open(dir string) (*penstock.DB, error) {
	// The collector works harder near the limit, which keeps garbage from doubling what is reserved.
	debug.SetMemoryLimit(max(l.settings.MemoryLimit, 64<<20))
	return penstock.Open(dir, &penstock.Options{Threads: int(l.settings.Threads), MemoryLimit: l.settings.MemoryLimit, Routing: l.hooks, ObjectStore: objects})
}
