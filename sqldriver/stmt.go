package sqldriver

import (
	"context"
	"database/sql/driver"
)

// stmt only keeps the text, since a plan depends on the version and on the parameters' values.
type stmt struct {
	conn *conn
	text string
}

var _ interface {
	driver.StmtExecContext
	driver.StmtQueryContext
} = stmt{}

func (c *conn) Prepare(text string) (driver.Stmt, error) { return stmt{c, text}, nil }

func (c *conn) PrepareContext(_ context.Context, text string) (driver.Stmt, error) {
	return c.Prepare(text)
}

func (stmt) Close() error { return nil }

// NumInput leaves counting the parameters to the session.
func (stmt) NumInput() int { return -1 }

func (s stmt) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	return s.conn.ExecContext(ctx, s.text, args)
}

func (s stmt) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return s.conn.QueryContext(ctx, s.text, args)
}

func (s stmt) Exec(args []driver.Value) (driver.Result, error) {
	return s.ExecContext(context.Background(), numbered(args))
}

func (s stmt) Query(args []driver.Value) (driver.Rows, error) {
	return s.QueryContext(context.Background(), numbered(args))
}

func numbered(args []driver.Value) []driver.NamedValue {
	named := make([]driver.NamedValue, len(args))
	for i, v := range args {
		named[i] = driver.NamedValue{Ordinal: i + 1, Value: v}
	}
	return named
}
