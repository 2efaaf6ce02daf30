package penstock

import (
	"fmt"
	"strings"
	"testing"
)

const createItem = createPerson + `
	LOAD CSV 'people.csv' INTO person MODE APPEND;
	CREATE TABLE item (id BIGINT PRIMARY KEY, code TEXT NOT NULL UNIQUE, size INTEGER CHECK (size > 0), owner BIGINT REFERENCES person);
	SET slice_bytes = 700; SET target_file_bytes = 2000; SET batch_rows = 8;`

// Each kind of fault in turn comes first, with all the others after it: some in its slice, and
// some in slices that other workers run at the same time.
func TestFirstBadRowIsTheRefusalAtAnyWidth(t *testing.T) {
	const first = 1500
	faults := []struct {
		record string // %d is the line
		carets string
		want   Error
	}{
		{"%d,c%[1]d,1", "            ^", Error{Code: CodeCSV}},
		{"%d,c%[1]d,big,1", "           ^^^", Error{Code: CodeValue, Column: "size", Value: new("big")}},
		{"%d,,1,1", "     ^", Error{Code: CodeNotNull, Column: "code"}},
		{"%d,c%[1]d,0,1", "           ^", Error{Code: CodeCheck, Column: "size", Constraint: "item_size_check", Value: new("0")}},
		{"9,c%d,1,1", "^", Error{Code: CodeKey, Column: "id", Constraint: "item_pkey", Value: new("9"), FirstFile: "items.csv", FirstLine: 9}},
		{"%d,c700,1,1", "     ^^^^", Error{Code: CodeUnique, Column: "code", Constraint: "item_code_key", Value: new("c700"), FirstFile: "items.csv", FirstLine: 700}},
		{"%d,c%[1]d,1,99", "             ^^", Error{Code: CodeReference, Column: "owner", Constraint: "item_owner_fkey", Value: new("99")}},
	}
	for leader, fault := range faults {
		t.Run(string(fault.want.Code), func(t *testing.T) {
			items := lines(2000, func(line int) string {
				if after := line - first; after >= 0 && after%11 == 0 {
					return fmt.Sprintf(faults[(leader+after/11)%len(faults)].record, line)
				}
				return fmt.Sprintf("%d,c%[1]d,1,1", line)
			})
			inputs := files{"people.csv": people(1, 3), "items.csv": items}.write(t)
			var narrow *Error
			for _, threads := range widths {
				db, dir := newDB(t, Options{WorkDir: inputs, Threads: threads})
				mustExec(t, db, createItem)
				before := filesUnder(t, dir, "")
				got := wantFailure(t, db, fault.want.Code, "LOAD CSV 'items.csv' INTO item MODE APPEND")
				if narrow == nil {
					narrow = got
				}
				want := fault.want
				want.Table, want.File, want.Line, want.Message, want.Hint = "item", "items.csv", first, narrow.Message, narrow.Hint
				want.Excerpt = fmt.Sprintf(fault.record, first) + "\n" + fault.carets
				if want.Constraint == "" {
					want.Constraint = narrow.Constraint
				}
				wantEqual(t, fmt.Sprintf("the refusal at width %d", threads), *got, want)
				wantEqual(t, "files after the refusal", filesUnder(t, dir, ""), before)
				wantRows(t, db, "SELECT count(*) FROM item", "0")
			}
		})
	}
}

func TestRefusalLeavesTheStoredRows(t *testing.T) {
	inputs := files{"old.csv": people(1, 2), "bad.csv": people(10, 2000) + "10,again\n"}.write(t)
	db, dir := newDB(t, Options{WorkDir: inputs, Threads: 4})
	mustExec(t, db, createPerson+"LOAD CSV 'old.csv' INTO person MODE APPEND; SET slice_bytes = 1000; SET target_file_bytes = 1")
	before := filesUnder(t, dir, "")
	for _, mode := range []string{"APPEND", "OVERWRITE"} {
		e := wantFailure(t, db, CodeKey, "LOAD CSV 'bad.csv' INTO person MODE "+mode)
		wantEqual(t, "the two lines", []int64{e.FirstLine, e.Line}, []int64{1, 2001})
		wantEqual(t, "files after a refused "+strings.ToLower(mode), filesUnder(t, dir, ""), before)
		wantRows(t, db, "SELECT * FROM person", "1|name 1", "2|name 2")
	}
}

// Such a parent gets no index: the few keys that are wanted are looked for in its files.
func TestFewRowsFindTheirParentsInALargeTable(t *testing.T) {
	inputs := files{"people.csv": people(1, 70_000), "good.csv": "1\n70000\n", "orphan.csv": "35000\n70001\n"}.write(t)
	local, _ := newDB(t, Options{WorkDir: inputs})
	divided, _ := dividedDB(t, inputs, nil)
	for _, db := range []*DB{local, divided} {
		mustExec(t, db, createPerson+`LOAD CSV 'people.csv' INTO person MODE APPEND; CREATE TABLE item (owner BIGINT REFERENCES person);
			SET memory_limit = '8MiB'; SET slice_bytes = 6; LOAD CSV 'good.csv' INTO item MODE APPEND`)
		const load = "LOAD CSV 'orphan.csv' INTO item MODE APPEND"
		if plan := rowsOf(t, db, "EXPLAIN "+load)[0]; strings.Contains(plan, "IndexKeys") {
			t.Errorf("the plan has an index:\n%s", plan)
		}
		wantEqual(t, "the line", wantFailure(t, db, CodeReference, load).Line, 2)
	}
}

func TestTooManyColumnsOrHeaderFieldsAreALimit(t *testing.T) {
	list := func(n int, suffix string) string {
		return strings.ReplaceAll(strings.TrimSpace(lines(n, func(i int) string { return fmt.Sprint("c", i, suffix) })), "\n", ",")
	}
	db, _ := newDB(t, Options{WorkDir: files{"most.csv": list(20_000, ""), "more.csv": list(20_001, "")}.write(t)})
	mustExec(t, db, "CREATE TABLE widest ("+list(10_000, " INT")+"); CREATE TABLE t (c1 INT)")
	_ = wantFailure(t, db, CodeLimit, "CREATE TABLE wider ("+list(10_001, " INT")+")")
	_ = wantFailure(t, db, CodeLimit, "ALTER TABLE widest ADD COLUMN more INT")
	mustExec(t, db, "LOAD CSV 'most.csv' INTO t MODE APPEND HEADER IGNORE EXTRA COLUMNS")
	_ = wantFailure(t, db, CodeLimit, "LOAD CSV 'more.csv' INTO t MODE APPEND HEADER IGNORE EXTRA COLUMNS")
}
