package main

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
)

// together runs a script in each of eight processes at once, and returns the sorted codes of their errors.
func (sh *shell) together(script func(process int) string) string {
	var outcomes [8]outcome
	var group sync.WaitGroup
	for i := range outcomes {
		group.Go(func() { outcomes[i] = sh.run("db", "--format", "jsonl", "-c", script(i)) })
	}
	group.Wait()
	var codes []string
	for _, got := range outcomes {
		if got.Exit != 0 {
			codes = append(codes, fmt.Sprint(sh.lastError(got)["code"]))
		}
	}
	slices.Sort(codes)
	return strings.Join(codes, " ")
}

func TestEightProcessesInsertCompactAndQueryWithNoRetry(t *testing.T) {
	sh := newShell(t)
	sh.want("errors", sh.together(func(process int) string {
		script := "CREATE TABLE IF NOT EXISTS person (id BIGINT PRIMARY KEY, name TEXT UNIQUE);"
		for i := range 10 {
			script += fmt.Sprintf("INSERT INTO person VALUES (%d, '%[1]d');", 8*i+process)
			if i%3 == 0 {
				script += "COMPACT TABLE person; VACUUM;" + countPeople
			}
		}
		return script
	}), "")
	sh.want("rows", sh.jsonl(countPeople), `{"n":80}`+"\n")
	sh.jsonl("VERIFY")
}

func TestOfEightProcessesAsManyWinAsTheConstraintAllows(t *testing.T) {
	sh := newShell(t)
	sh.jsonl(createPerson + loadPeople + "CREATE EDGE TABLE knows (FROM person TO person) CARDINALITY 0..3")
	times := func(n int, code string) string { return strings.TrimSpace(strings.Repeat(code+" ", n)) }
	sh.want("one key", sh.together(func(int) string { return "INSERT INTO person VALUES (3, 'Cy')" }), times(7, "key"))
	sh.want("three edges", sh.together(func(int) string { return "INSERT INTO knows VALUES (1, 2)" }), times(5, "cardinality"))

	// For each of four people, one process deletes the row and another refers to it.
	sh.jsonl("INSERT INTO person (id) VALUES (10), (11), (12), (13)")
	sh.want("parent or child", sh.together(func(process int) string {
		return fmt.Sprintf([]string{"DELETE FROM person WHERE id = %d", "INSERT INTO knows VALUES (%d, 1)"}[process%2], 10+process/2)
	}), times(4, "reference"))
	sh.jsonl("VERIFY")
}
