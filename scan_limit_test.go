package penstock

import "testing"

func TestLimitStopsTheScan(t *testing.T) {
	db, _ := newDB(t, Options{WorkDir: files{"people.csv": people(1, 3000)}.write(t), Threads: 2})
	groups := mustExec(t, db, createPerson+"SET slice_bytes = 300; LOAD CSV 'people.csv' INTO person MODE APPEND").Slices
	for _, query := range []string{
		"SELECT * FROM person WHERE id % 2 = 0 LIMIT 20",
		"SELECT count(*) FROM (SELECT * FROM person LIMIT 20 OFFSET 20)",
		"SELECT * FROM person LEFT JOIN (SELECT 1 AS n) one ON id = n LIMIT 20",
		"SELECT id FROM person UNION ALL SELECT id FROM person LIMIT 20",
	} {
		if read := operatorCounts(t, db, query, "row_groups_read")["Scan"]; read == 0 || read > groups/8 {
			t.Errorf("%s read %d of %d row groups", query, read, groups)
		}
	}
}
