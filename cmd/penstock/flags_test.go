package main

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/penstockdb/penstock"
)

func TestWrongFlagsExitWithTwoAndRunNothing(t *testing.T) {
	sh := newShell(t)
	for args, says := range map[string]string{
		"db --nope":              "--nope",
		"db other":               "other",
		"db --format xml":        "jsonl",
		"db --threads 0":         "from 1 to 1024",
		"db --threads many":      "many",
		"db --memory-limit 1":    "256MiB",
		"db --memory-limit lots": "lots",
		"db -f":                  "needs a value",
		"-c --format jsonl":      "needs a value",
		"db -c --format=jsonl":   "needs a value",
		"db -f -c":               "needs a value",
	} {
		got := sh.run(append([]string{"-c", createPerson}, strings.Fields(args)...)...)
		if got.Exit != 2 || got.Out != "" || !strings.Contains(got.Err, says) {
			t.Errorf("%s: got %+v, want exit 2 and %q", args, got, says)
		}
	}
	entries, err := os.ReadDir(sh.dir)
	sh.must(err)
	sh.want("entries of the working directory", len(entries), 1)
}

// Completion and help come from kong's model, so a new command or flag needs no other change.
func TestHelpAndCompletionHaveEveryFlag(t *testing.T) {
	sh, app := newShell(t), kong.Must(&commands{}).Model
	overview := sh.run("--help").Out
	for _, node := range app.Children {
		if _, ok := node.Target.Addr().Interface().(command); !ok {
			t.Errorf("%s cannot run", node.Name)
		}
		sh.wantIn(overview, node.Name)
		help, offered := sh.run(node.Name, "--help").Out, strings.Join(completions(app, []string{node.Name, "-"}), " ")
		for _, flag := range node.Flags {
			if !flag.Hidden {
				sh.wantIn(help, "--"+flag.Name)
				sh.wantIn(offered, "--"+flag.Name)
			}
		}
	}
}

func TestSettingFlagsReachTheSession(t *testing.T) {
	sh := newShell(t)
	sh.wantIn(sh.jsonl("SHOW SETTINGS", "--threads", "7", "--memory-limit", "96MiB"),
		`{"name":"threads","value":7,`, `{"name":"memory_limit","value":100663296,`)
}

// No statement can be made to fail in each of these ways from outside.
func TestExitCodes(t *testing.T) {
	for code, want := range map[penstock.Code]int{penstock.CodeConflict: 1, penstock.CodeCommitUnknown: 3, penstock.CodeCanceled: 130} {
		if got := exitCode(&penstock.Error{Code: code}); got != want {
			t.Errorf("%s exits with %d, want %d", code, got, want)
		}
	}
	if got := exitCode(errors.New("other")); got != 1 {
		t.Errorf("an error without a code exits with %d, want 1", got)
	}
}
