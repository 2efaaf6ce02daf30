package main

import (
	"errors"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// In the scripts, "penstock ARGS" must succeed, and "exits N ARGS" must end with that code.
func TestScripts(t *testing.T) {
	exits := func(ts *testscript.TestScript, negated bool, args []string) {
		err, code := ts.Exec(binary, args[1:]...), 0
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			code, err = exit.ExitCode(), nil
		}
		if ts.Check(err); (strconv.Itoa(code) == args[0]) == negated {
			ts.Fatalf("the exit code is %d", code)
		}
	}
	testscript.Run(t, testscript.Params{
		Dir:   "testdata",
		Setup: func(env *testscript.Env) error { env.Setenv("PENSTOCK", binary); return nil },
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits,
			"penstock": func(ts *testscript.TestScript, negated bool, args []string) {
				exits(ts, negated, append([]string{"0"}, args...))
			},
		},
	})
}
