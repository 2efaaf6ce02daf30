package penstock

import (
	"context"

	"github.com/penstockdb/penstock/internal/errs"
)

// Tx is a transaction. It sees the database as it was at Begin, with its own writes. A statement
// that fails undoes itself and leaves the transaction open. It is safe for concurrent use.
type Tx struct{ session *Session }

// Begin starts a transaction, which the caller ends with Commit or Rollback.
func (db *DB) Begin(ctx context.Context) (*Tx, error) {
	s := db.Session()
	if _, err := s.Exec(ctx, "BEGIN"); err != nil {
		return nil, err
	}
	s.once = true
	return &Tx{s}, nil
}

// Exec is Session.Exec inside the transaction.
func (tx *Tx) Exec(ctx context.Context, statements string, args ...any) (Receipt, error) {
	return tx.session.Exec(ctx, statements, args...)
}

// Query is Session.Query inside the transaction.
func (tx *Tx) Query(ctx context.Context, statement string, args ...any) (*Rows, error) {
	return tx.session.Query(ctx, statement, args...)
}

// Commit makes the writes durable. It ends the transaction even if it fails.
func (tx *Tx) Commit(ctx context.Context) (Receipt, error) {
	defer tx.Rollback()
	return tx.session.Exec(ctx, "COMMIT")
}

// Rollback drops the writes. After the transaction has ended it does nothing, so it may be deferred.
func (tx *Tx) Rollback() { tx.session.Close() }

func errEnded() error {
	return errs.Hinted(errs.New(errs.Bind, "the transaction has ended"), "begin another")
}
