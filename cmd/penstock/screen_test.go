//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	downArrow, leftArrow, home, end = "\x1b[B", "\x1b[D", "\x1b[1~", "\x1b[4~"
	ctrlP, ctrlR, altEnter, erase   = "\x10", "\x12", "\x1b\r", "\x7f"
)

func atBothWidths(t *testing.T, test func(*terminal)) {
	for _, width := range []int{80, 160} {
		t.Run(fmt.Sprint(width), func(t *testing.T) {
			sh := newShell(t)
			sh.jsonl(createPerson + loadPeople)
			test(sh.terminalOf(width, nil, "db"))
		})
	}
}

func TestArrowsEditEveryLineOfAStatement(t *testing.T) {
	atBothWidths(t, func(term *terminal) {
		term.see("SELECT id\r", "penstock> SELECT id", "", "go on, or end the statement with ;")
		term.see("FROM person;"+upArrow+end+", name"+downArrow+end+leftArrow+altEnter+"LIMIT 1",
			"penstock> SELECT id, name", "          FROM person", "          LIMIT 1;")
		term.see("\r", "          LIMIT 1;", "    id  name", "bigint  text", "──────  ────", "     1  Ada", "", "penstock>")
	})
}

func TestEditingALineThatEndsAtTheEdgeLeavesTheOutputAbove(t *testing.T) {
	atBothWidths(t, func(term *terminal) {
		const above = "Penstock, on db. Type .help for help."
		width, _ := term.screen.Size()
		line := "SELECT 1 AS " + strings.Repeat("a", width-len("penstock> SELECT 1 AS "))
		term.see(line+"\r, 2", above, "penstock> "+line, "", "          , 2")
		term.see(upArrow+end+erase+erase, above, "penstock> "+line[:len(line)-2], "          , 2")
	})
}

func TestTabCompletesAndLists(t *testing.T) {
	atBothWidths(t, func(term *terminal) {
		term.see("sel\t", "penstock> select")
		term.see(" * from p\t", "penstock> select * from person")
		term.see(" where \t", "penstock> select * from person where", "id    name")
		term.see("\t", "penstock> select * from person where id", "id    name")
		term.see(ctrlC+"LOAD CSV 'pe\t", "^C", "penstock> LOAD CSV 'people.csv'")
	})
}

func TestTablesAndPlansFitTheScreen(t *testing.T) {
	atBothWidths(t, func(term *terminal) {
		width, _ := term.screen.Size()
		term.write("wide.csv", "id,name\n"+strings.Repeat("1,"+strings.Repeat("word ", 1000)+"\n", 1000))
		term.write("s.sql", "LOAD CSV 'wide.csv' INTO wide MODE CREATE HEADER; SELECT * FROM wide; EXPLAIN ANALYZE "+countPeople)
		shown := term.upTo(".rows 2\r.read s.sql\r", "idle or waiting")
		term.wantIn(shown, "(1,000 rows, 2 shown)", "…", "⋮", "└─ Output", "worker 0")
		_, shown, _ = strings.Cut(shown, "rows_loaded")
		longest := 0
		for line := range strings.SplitSeq(shown, "\n") {
			longest = max(longest, len([]rune(line)))
		}
		if longest > width || longest < width-10 {
			term.Errorf("the longest line has %d cells:\n%s", longest, shown)
		}
	})
}

func TestProgressBarLeavesNoTraceAtCtrlC(t *testing.T) {
	atBothWidths(t, func(term *terminal) {
		const load = "LOAD CSV 'pipe' INTO person MODE APPEND;"
		pipe := term.loadFromPipe("SET slice_bytes = 600;" + load)
		_, err := pipe.WriteString(strings.Repeat("1,Ada\n", 300_000))
		term.must(err)
		term.expect("LOAD CSV INTO person", "300,000 rows")
		term.see(ctrlC, "penstock> SET slice_bytes = 600;"+load, "error (canceled): pipe: the statement was stopped", "penstock>")
	})
}

func TestHistoryOutlastsTheSessionAndIsSearchedAsText(t *testing.T) {
	sh := newShell(t)
	term := sh.terminal("--format", "csv")
	term.press("SELECT count(*)\rAS größe;\r", "größe\n1\n", "penstock> ")
	term.press("SELECT count(*) AS other;\r", "other\n1\n", "penstock> ")
	term.press(ctrlD)
	term.wantExit(0)
	info, err := os.Stat(filepath.Join(sh.dir, ".penstock_history"))
	sh.must(err)
	sh.want("mode", info.Mode().Perm(), os.FileMode(0o600))

	term = sh.terminal("--format", "csv")
	term.see(ctrlR+"COUNT(*) as", "penstock> SELECT count(*) AS other;", "search: COUNT(*) as")
	term.see(ctrlR, "penstock> SELECT count(*)", "          AS größe;", "search: COUNT(*) as")
	term.see("x", "          AS größe;", "no match: COUNT(*) asx")
	term.see(erase+" grö", "          AS größe;", "search: COUNT(*) as grö")
	term.see(leftArrow+"2\r", "größe2", "1", "penstock>")
	term.see(ctrlP+ctrlP+ctrlP, "penstock> SELECT count(*)", "          AS größe;")
	term.see(home+upArrow+upArrow+"-- ", "penstock> -- SELECT count(*)", "          AS größe;")
}

func TestCommands(t *testing.T) {
	sh := newShell(t)
	sh.write("my script.sql", createPerson+loadPeople+"\nSELEC 1;")
	term := sh.terminal()
	term.press(".schema\r", "There are no tables.", "penstock> ")
	term.press(".read 'my script.sql'\r", "rows_loaded", "my script.sql:2", "penstock> ")
	term.see(".schema person\r", "CREATE TABLE person (", "  id BIGINT NOT NULL PRIMARY KEY,", "  name TEXT", ");", "penstock>")
	term.press(".format csv\r.timer on\r.tables\r", "\nperson,table,2,2,", "Time: ", "penstock> ")
	term.see(".timer off\r"+countPeople+"\r", "n", "2", "penstock>")
	term.press(".format xml\r", `cannot take "xml"`, "write .format table|csv|jsonl")
	term.press(".read\r", "needs an argument")
	term.press(".tabels\r", `did you mean ".tables"?`)
	term.press(".help load\r", "REJECTS INTO")
}

func TestHighlightingRespectsNoColor(t *testing.T) {
	for variable, want := range map[string]bool{"NO_COLOR=": true, "NO_COLOR=1": false} {
		term := newShell(t).terminalOf(80, []string{variable})
		term.see("SELECT x", "penstock> SELECT x")
		at := term.screen.Cursor()
		term.want(variable, term.screen.Cell(at.X-3, at.Y).FG != term.screen.Cell(at.X-1, at.Y).FG, want)
	}
}

func TestDumbTerminalGetsPlainLines(t *testing.T) {
	term := newShell(t).terminalOf(80, []string{"TERM=dumb"}, "--format", "csv")
	term.press("BEGIN; SELECT 1\r", "...> ")
	term.see("AS n;\r", "penstock> BEGIN; SELECT 1", "     ...> AS n;", "n", "1", "penstock*>")
	term.press(ctrlD, "rolled back")
	term.wantExit(0)
}
