package penstock

import (
	"math"
	"testing"
	"time"
)

func TestParametersKeepTheirValues(t *testing.T) {
	type label string
	db, _ := newDB(t, Options{})
	for _, c := range []struct {
		arg  any
		want string
	}{
		{nil, "NULL"},
		{(*int)(nil), "NULL"},
		{new(7), "7"},
		{true, "true"},
		{int8(-3), "-3"},
		{int64(math.MinInt64), "-9223372036854775808"},
		{uint64(math.MaxInt64), "9223372036854775807"},
		{float32(0.25), "0.25"},
		{math.Inf(-1), "-Infinity"},
		{"it's; -- ? $2", "it's; -- ? $2"},
		{label("é"), "é"},
		{time.Date(2024, 1, 5, 10, 0, 0, 250_000_000, time.FixedZone("", 2*3600)), "2024-01-05T08:00:00.25Z"},
		{time.Unix(0, 1), "1970-01-01T00:00:00.000000001Z"},
	} {
		wantEqual(t, "SELECT ?", rowsOf(t, db, "SELECT ?", c.arg), []string{c.want})
	}
}

func TestParametersStandWhereConstantsDo(t *testing.T) {
	db, _ := newDB(t, Options{WorkDir: files{"it's.csv": "1,12.50,2024-01-05\n2,0.10,2024-01-06\n3,,\n"}.write(t)})
	mustExec(t, db, "CREATE TABLE t (id SMALLINT, price DECIMAL(9,2), day DATE)")
	mustExec(t, db, "SET threads = ?", 3)
	mustExec(t, db, "LOAD CSV $1 INTO t MODE APPEND", "it's.csv")
	for _, c := range []struct {
		query string
		args  []any
		want  []string
	}{
		{"SELECT ?, '?', ?", []any{1, "b"}, []string{"1|?|b"}},
		{"SELECT $2, $1, $2", []any{1, "b"}, []string{"b|1|b"}},
		{"SELECT id FROM t WHERE price = ?", []any{"12.5"}, []string{"1"}},
		{"SELECT id FROM t WHERE day > ?", []any{"2024-01-05"}, []string{"2"}},
		{"SELECT id FROM t WHERE day = ?", []any{time.Date(2024, 1, 6, 0, 0, 0, 0, time.UTC)}, []string{"2"}},
		{"SELECT id FROM t WHERE id IN (?, ?)", []any{3, 1 << 40}, []string{"3"}},
		{"SELECT id FROM t WHERE price = ?", []any{nil}, nil},
		{"SELECT id FROM t LIMIT ? OFFSET ?", []any{1, 2}, []string{"3"}},
	} {
		wantEqual(t, c.query, rowsOf(t, db, c.query, c.args...), c.want)
	}
}

func TestWrongParametersAreRefused(t *testing.T) {
	db, _ := newDB(t, Options{})
	for _, args := range [][]any{
		{}, {1, 2}, {uint64(math.MaxUint64)}, {"\xff"}, {[]byte("a")}, {struct{}{}}, {time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC)},
	} {
		_ = wantFailure(t, db, CodeBind, "SELECT ?", args...)
	}
	_ = wantFailure(t, db, CodeSyntax, "SELECT ?; SELECT 2", 1)
}
