package sqldriver_test

import (
	"context"
	"database/sql"
	"testing"

	"github.com/penstockdb/penstock"
)

// runner is a sql.DB, a sql.Conn or a sql.Tx.
type runner interface {
	ExecContext(context.Context, string, ...any) (sql.Result, error)
	QueryRowContext(context.Context, string, ...any) *sql.Row
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open returns a database with the table t, which has no rows.
func open(t *testing.T) *sql.DB {
	t.Helper()
	db, err := sql.Open("penstock", t.TempDir())
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	exec(t, db, "CREATE TABLE t (id BIGINT PRIMARY KEY, name TEXT)")
	return db
}

func connect(t *testing.T, db *sql.DB) *sql.Conn {
	t.Helper()
	c, err := db.Conn(t.Context())
	must(t, err)
	t.Cleanup(func() { c.Close() })
	return c
}

func begin(t *testing.T, db *sql.DB) *sql.Tx {
	t.Helper()
	tx, err := db.BeginTx(t.Context(), &sql.TxOptions{Isolation: sql.LevelSerializable})
	must(t, err)
	t.Cleanup(func() { _ = tx.Rollback() })
	return tx
}

func exec(t *testing.T, on runner, statements string, args ...any) (affected int64) {
	t.Helper()
	result, err := on.ExecContext(t.Context(), statements, args...)
	must(t, err)
	affected, err = result.RowsAffected()
	must(t, err)
	return affected
}

func wantRows(t *testing.T, on runner, want int) {
	t.Helper()
	var got int
	must(t, on.QueryRowContext(t.Context(), "SELECT count(*) FROM t").Scan(&got))
	if got != want {
		t.Errorf("t has %d rows, want %d", got, want)
	}
}

func wantCode(t *testing.T, err error, want penstock.Code) {
	t.Helper()
	if penstock.CodeOf(err) != want {
		t.Errorf("got the error %v, want one with the code %s", err, want)
	}
}
