package main

import (
	"path/filepath"
	"strings"
)

// load sets Penstock, with every constraint checked and every commit synced, beside DuckDB's bare
// conversion of the same files.
func load(b *bench) ([]side, error) {
	inputs, err := filepath.Glob(filepath.Join(b.data, "*.csv"))
	if err != nil {
		return nil, err
	}
	if err := same("CSV files", len(inputs), 31); err != nil {
		return nil, err
	}
	converted := map[string]contents{} // by table
	checkDuckDB := func(dir, _ string) error {
		for _, input := range inputs {
			table := strings.TrimSuffix(filepath.Base(input), ".csv")
			rows, err := countRecords(input)
			if err != nil {
				return err
			}
			if converted[table], err = b.inFiles(filepath.Join(dir, table+".parquet")); err != nil {
				return err
			}
			if err := same("rows of "+table, converted[table].rows, rows); err != nil {
				return err
			}
		}
		return nil
	}
	checkPenstock := func(db, _ string) error {
		for table, want := range converted {
			if err := b.holds(db, table, want); err != nil {
				return err
			}
		}
		return same("tables", len(converted), len(inputs))
	}
	return []side{
		{name: "Penstock, checked", command: b.runPenstock("-f", filepath.Join(b.data, "penstock.sql")), check: checkPenstock},
		{name: "DuckDB, unchecked", command: b.runDuckDB("-f", filepath.Join(b.data, "duckdb-unchecked.sql")), check: checkDuckDB},
	}, nil
}
