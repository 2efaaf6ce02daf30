package main

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"
)

type report struct {
	Pipelines []struct {
		Partitions int
		Operators  []map[string]any
	}
	Slices []map[string]float64
}

func (sh *shell) report(statement string) (r report) {
	sh.Helper()
	sh.must(json.Unmarshal([]byte(sh.jsonl("SET slice_bytes = 14;"+statement, "--threads", "3")), &r))
	return r
}

func TestExplainHasItsFieldsAndReadsNoRows(t *testing.T) {
	sh := newShell(t)
	sh.write("people.csv", "id,name\n1,Ada\nx,Bo\n")
	sh.jsonl(createPerson)
	r := sh.report("EXPLAIN " + loadPeople)
	var names []any
	for _, p := range r.Pipelines {
		for _, o := range p.Operators {
			names = append(names, o["name"])
			sh.want("an operator's fields", slices.Sorted(maps.Keys(o)), []string{"detail", "name"})
		}
	}
	sh.want("operators", names, []any{"CsvSource", "CheckRows", "CollectKeys", "StageFiles", "KeyShards", "Validate", "Publish"})
	sh.want("partitions and slices", []int{r.Pipelines[0].Partitions, len(r.Slices)}, []int{2, 0})
	sh.wantIn(sh.jsonl("EXPLAIN SELECT * FROM person WHERE id < 3"), `{"name":"Filter","detail":"id < 3"}`)
	sh.wantIn(sh.run("db", "-c", "EXPLAIN "+loadPeople).Out, "\npipeline 1  partitions=1\n", "person_pkey")
}

func TestExplainAnalyzeMeasuresAndCommits(t *testing.T) {
	sh := newShell(t)
	sh.jsonl(createPerson)
	r := sh.report("EXPLAIN ANALYZE " + loadPeople)
	for _, p := range r.Pipelines {
		for _, o := range p.Operators {
			sh.want("rows_out", o["rows_out"], 2.0)
			for _, field := range []string{"rows_in", "elapsed_compute_ms", "wall_ms", "peak_bytes"} {
				if n, ok := o[field].(float64); !ok || n < 0 {
					t.Errorf("%s has %s %v", o["name"], field, o[field])
				}
			}
		}
	}
	var got [][3]float64
	for _, s := range r.Slices {
		sh.want("a slice's fields", slices.Sorted(maps.Keys(s)), []string{"bytes", "end_ms", "partition", "rows", "slice", "start_ms"})
		if got = append(got, [3]float64{s["slice"], s["rows"], s["bytes"]}); s["partition"] > 1 || s["end_ms"] < s["start_ms"] {
			t.Errorf("got slice %v", s)
		}
	}
	sh.want("slice, rows and bytes", got, [][3]float64{{0, 0, 10}, {1, 2, 9}})
	sh.want("rows", sh.jsonl(countPeople), `{"n":2}`+"\n")
	sh.wantIn(sh.run("db", "-c", "EXPLAIN ANALYZE "+countPeople).Out, "└─ Output", "worker 0")
}
