package main

import (
	"path/filepath"
	"strings"
)

// query counts rows by a column whose values are spread evenly, so that statistics prune nothing.
func query(b *bench) ([]side, error) {
	const where = " WHERE length = 125;"
	appends, err := b.commentAppends(1000)
	if err != nil {
		return nil, err
	}
	before, err := b.build("before", "BEGIN;", createComments, strings.Join(appends, ""), "COMMIT;")
	if err != nil {
		return nil, err
	}
	after := filepath.Join(b.scratch, "after")
	if err := restore(after, before); err != nil {
		return nil, err
	}
	if _, err := b.ask(after, "COMPACT TABLE comment"); err != nil {
		return nil, err
	}
	want, err := feed(b.runDuckDB(), "SELECT count(*) FROM read_csv("+literal(filepath.Join(b.data, "comment.csv"))+")"+where)
	if err != nil {
		return nil, err
	}
	command := b.runPenstock("-c", "SELECT count(*) AS n FROM comment"+where)
	check := func(_, printed string) error { return same("the count", printed, `{"n":`+want+"}") }
	return []side{
		{name: "after", seed: after, reads: true, command: command, check: check},
		{name: "before", seed: before, reads: true, command: command, check: check},
	}, nil
}
