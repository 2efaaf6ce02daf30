package penstock

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"testing"
)

// Scripts match these spellings.
func TestCodesAreStable(t *testing.T) {
	got := fmt.Sprint([]Code{
		CodeSyntax, CodeBind, CodeCSV, CodeValue, CodeNotNull, CodeCheck, CodeKey, CodeUnique, CodeReference, CodeCardinality,
		CodeIO, CodeCorrupt, CodeConflict, CodeLimit, CodeCommitUnknown, CodeCanceled, CodeInternal,
	})
	wantEqual(t, "codes", got, "[syntax bind csv value not_null check key unique reference cardinality io corrupt conflict limit commit_unknown canceled internal]")
}

func TestErrorKeepsItsCauseAndSurvivesWrapping(t *testing.T) {
	db, _ := personDB(t)
	e := wantFailure(t, db, CodeIO, appendPeople, "missing.csv")
	if e.File != "missing.csv" || !errors.Is(e, fs.ErrNotExist) {
		t.Errorf("got %#v, want the file as it was spelled, and fs.ErrNotExist", e)
	}
	wantEqual(t, "codes", []Code{CodeOf(nil), CodeOf(fmt.Errorf("loading: %w", e))}, []Code{"", CodeIO})
}

func TestScriptStopsAtItsErrorAndNamesTheLine(t *testing.T) {
	db, _ := newDB(t, Options{})
	e := wantFailure(t, db, CodeBind, createPerson+"\nSELECT nme FROM person;\nDROP TABLE person")
	wantEqual(t, "the error", []string{e.Error(), e.Hint, e.Excerpt},
		[]string{`line 2: there is no column "nme"`, `did you mean "name"?`, "SELECT nme FROM person;\n       ^"})
	wantEqual(t, "tables", firstCells(t, db, "SHOW TABLES"), []string{"person"})
}

func TestQueryTakesExactlyOneStatement(t *testing.T) {
	db, _ := newDB(t, Options{})
	for _, statement := range []string{"", "-- nothing", createPerson + "SELECT 1"} {
		_, err := db.Query(t.Context(), statement)
		_ = wantCode(t, err, CodeSyntax)
	}
	wantRows(t, db, "SHOW TABLES")
}

func TestFailureInMidResultReachesErrAndExec(t *testing.T) {
	db, _, _ := manyFiles(t)
	last := liveFiles(t, db, "person")
	must(t, os.Truncate(last[len(last)-1], 20))
	got, err := drain(mustQuery(t, db, "SELECT * FROM person"))
	if e := wantCode(t, err, CodeCorrupt); e.File != last[len(last)-1] || len(got) == 0 {
		t.Errorf("got %v after %d rows, want the damaged file after the rows before it", e, len(got))
	}
	_ = wantFailure(t, db, CodeCorrupt, "SELECT * FROM person")
}
