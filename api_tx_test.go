package penstock

import "testing"

var txInputs = files{"a.csv": people(1, 2), "b.csv": people(3, 1), "edge.csv": "1,2\n"}

const appendPeople = "LOAD CSV ? INTO person MODE APPEND"

func personDB(t *testing.T) (db *DB, dir string) {
	t.Helper()
	db, dir = newDB(t, Options{WorkDir: txInputs.write(t)})
	mustExec(t, db, createPerson)
	return db, dir
}

func TestTxWritesAppearAtCommitAsOneVersion(t *testing.T) {
	db, _ := personDB(t)
	tx := mustBegin(t, db)
	wantEqual(t, "receipt inside", mustExec(t, tx, appendPeople, "a.csv"), Receipt{Table: "person", RowsRead: 2, RowsLoaded: 2, RowsInserted: 2, Bytes: 18, Slices: 1, Partitions: 1})
	mustExec(t, tx, appendPeople, "b.csv")
	wantRows(t, tx, "SELECT id FROM person", "1", "2", "3")
	wantRows(t, db, "SELECT id FROM person")
	receipt, err := tx.Commit(t.Context())
	must(t, err)
	wantEqual(t, "the commit's receipt", receipt, Receipt{Version: 2})
	wantRows(t, db, "SELECT id FROM person", "1", "2", "3")
}

func TestRollbackLeavesNothingAndEndsTheTx(t *testing.T) {
	db, dir := personDB(t)
	before := filesUnder(t, dir, "")
	tx := mustBegin(t, db)
	mustExec(t, tx, appendPeople, "a.csv")
	tx.Rollback()
	_ = wantFailure(t, tx, CodeBind, appendPeople, "a.csv")
	_, err := tx.Commit(t.Context())
	_ = wantCode(t, err, CodeBind)
	wantRows(t, db, "SELECT id FROM person")
	wantEqual(t, "files", filesUnder(t, dir, ""), before)
}

func TestFailedStatementUndoesOnlyItself(t *testing.T) {
	db, dir := personDB(t)
	tx := mustBegin(t, db)
	mustExec(t, tx, appendPeople, "a.csv")
	_ = wantFailure(t, tx, CodeKey, "LOAD CSV 'b.csv', 'a.csv' INTO person MODE APPEND")
	_, err := tx.Commit(t.Context())
	must(t, err)
	wantRows(t, db, "SELECT id FROM person", "1", "2")
	wantOnlyLiveFiles(t, db, dir)
}

func TestFailedCommitEndsTheTx(t *testing.T) {
	db, dir := personDB(t)
	mustExec(t, db, "CREATE EDGE TABLE boss (FROM person TO person) CARDINALITY 1..1")
	tx := mustBegin(t, db)
	mustExec(t, tx, "LOAD CSV 'a.csv' INTO person MODE APPEND; LOAD CSV 'edge.csv' INTO boss MODE APPEND")
	_, err := tx.Commit(t.Context())
	wantEqual(t, "the key without an edge", wantCode(t, err, CodeCardinality).Value, new("2"))
	_ = wantFailure(t, tx, CodeBind, "SELECT 1")
	wantEqual(t, "files", filesUnder(t, dir, ".parquet"), nil)
}

func TestTxThatLosesTheRace(t *testing.T) {
	for _, c := range []struct {
		name, mine, theirs string
		want               Code
		ids                []string
	}{
		{"other keys", "LOAD CSV 'b.csv' INTO person MODE APPEND", "a.csv", "", []string{"1", "2", "3"}},
		{"the same key", "LOAD CSV 'b.csv' INTO person MODE APPEND", "b.csv", CodeConflict, []string{"3"}},
		{"a table that it read", "SELECT * FROM person; CREATE TABLE other (a INT)", "a.csv", CodeConflict, []string{"1", "2"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			db, dir := personDB(t)
			tx := mustBegin(t, db)
			mustExec(t, db, appendPeople, c.theirs)
			wantRows(t, tx, "SELECT 1", "1")
			mustExec(t, tx, c.mine)
			_, err := tx.Commit(t.Context())
			wantEqual(t, "the commit's code", CodeOf(err), c.want)
			wantRows(t, db, "SELECT id FROM person", c.ids...)
			wantOnlyLiveFiles(t, db, dir)
		})
	}
}

func TestBeginOnTheDBNeedsItsCommitInTheSameCall(t *testing.T) {
	db, dir := personDB(t)
	const load = "BEGIN; LOAD CSV 'a.csv' INTO person MODE APPEND"
	_ = wantFailure(t, db, CodeBind, load)
	_, err := db.Query(t.Context(), "BEGIN")
	_ = wantCode(t, err, CodeBind)
	wantEqual(t, "files", filesUnder(t, dir, ".parquet"), nil)
	if r := mustExec(t, db, load+"; COMMIT"); r.Version != 2 || r.RowsLoaded != 2 {
		t.Errorf("got %+v, want the load's rows with the commit's version", r)
	}
}

func TestSettingsBelongToTheirSession(t *testing.T) {
	db, _ := personDB(t)
	slices := func(r runner) int64 { return mustExec(t, r, "LOAD CSV 'a.csv' INTO person MODE OVERWRITE").Slices }
	session := db.Session()
	defer session.Close()
	mustExec(t, session, "SET slice_bytes = 9")
	wantEqual(t, "slices after the session's SET", []int64{slices(session), slices(db)}, []int64{2, 1})
	mustExec(t, db, "SET slice_bytes = 6")
	wantEqual(t, "slices after the database's SET", []int64{slices(session), slices(db)}, []int64{2, 3})
}
