package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestGqtReportsAndUpdates(t *testing.T) {
	const right, wrong = "query\nSELECT 6 * 7\n----\n42\n", "query\nSELECT 6 * 7\n----\n41\n"
	sh := newShell(t)
	sh.write("cases/right.gqt", right)
	sh.write("cases/more/wrong.gqt", wrong)
	sh.want("one file", sh.run("gqt", "cases/right.gqt"), outcome{Out: "1 passed, 0 failed\n"})

	got := sh.run("gqt", "cases")
	sh.want("a folder", []any{got.Exit, got.Out}, []any{1, "1 passed, 1 failed\n"})
	sh.wantIn(got.Err, "wrong.gqt:1", "41", "42")

	sh.want("--update", sh.run("gqt", "--update", "cases"), outcome{Out: "2 passed, 0 failed\n"})
	updated, err := os.ReadFile(filepath.Join(sh.dir, "cases/more/wrong.gqt"))
	sh.must(err)
	sh.want("the updated file", string(updated), right)
	sh.want("exits for no path, a missing one, and one without cases",
		[]int{sh.run("gqt").Exit, sh.run("gqt", "missing").Exit, sh.run("gqt", t.TempDir()).Exit}, []int{2, 1, 1})
	sh.wantNoRowsOnDisk()
}
