//go:build unix

package main

import (
	"bufio"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestPipedCSVLoads(t *testing.T) {
	sh := newShell(t)
	got := sh.pipe("id,name\n1,Ada\n", "--format", "jsonl", "-c", createPerson+"LOAD CSV '/dev/stdin' INTO person MODE APPEND HEADER; SELECT * FROM person")
	sh.wantIn(got.Out, `"rows_loaded":1,`, `{"id":1,"name":"Ada"}`)
}

// Standard input stays open, so each run is waiting for it when the signal comes.
func TestSignalExitsWith130AndChangesNothing(t *testing.T) {
	const begin = "BEGIN;" + loadPeople
	for _, c := range []struct {
		name, stdin string
		args        []string
		signal      syscall.Signal
	}{
		{"a load", "3,Cy\n", []string{"-c", begin + "LOAD CSV '/dev/stdin' INTO person MODE APPEND; COMMIT"}, syscall.SIGINT},
		{"a script on standard input", begin + "\n", nil, syscall.SIGTERM},
		{"a script that is a pipe", begin + "\n", []string{"-f", "/dev/stdin"}, syscall.SIGINT},
	} {
		t.Run(c.name, func(t *testing.T) {
			sh := newShell(t)
			sh.jsonl(createPerson)
			var errOut strings.Builder
			cmd := sh.command(append(c.args, "db", "--format", "jsonl")...)
			cmd.Stderr = &errOut
			stdin, err := cmd.StdinPipe()
			sh.must(err)
			stdout, err := cmd.StdoutPipe()
			sh.must(err)
			sh.must(cmd.Start())
			_, err = io.WriteString(stdin, c.stdin)
			sh.must(err)
			_, err = bufio.NewReader(stdout).ReadString('\n') // the first load's receipt
			sh.must(err)
			sh.must(cmd.Process.Signal(c.signal))
			_ = cmd.Wait() // the exit code says more
			sh.want("exit and code", []any{cmd.ProcessState.ExitCode(), sh.lastError(outcome{Err: errOut.String()})["code"]}, []any{130, "canceled"})
			sh.wantNoRowsOnDisk()
			sh.want("rows", sh.jsonl(countPeople), `{"n":0}`+"\n")
		})
	}
}

func TestLostReceiptIsNoFailureOfItsWrite(t *testing.T) {
	sh := newShell(t)
	readOnly, err := os.Open(os.DevNull)
	sh.must(err)
	defer readOnly.Close()
	var errOut strings.Builder
	cmd := sh.command("db", "-c", createPerson+loadPeople+"INSERT INTO person VALUES (3, 'Cy')")
	cmd.Stdout, cmd.Stderr = readOnly, &errOut
	sh.must(cmd.Run())
	sh.wantIn(errOut.String(), "version 2 is committed, but its receipt could not be printed")
	sh.want("rows", sh.jsonl(countPeople), `{"n":3}`+"\n")
}

func TestClosedOutputEndsQuietlyAndCleansUp(t *testing.T) {
	sh := newShell(t)
	sh.write("t.csv", strings.Repeat("some text\n", 200_000))
	var errOut strings.Builder
	cmd := sh.command("-c", "CREATE TABLE t (s TEXT); LOAD CSV 't.csv' INTO t MODE APPEND; SELECT * FROM t")
	cmd.Stderr = &errOut
	stdout, err := cmd.StdoutPipe()
	sh.must(err)
	sh.must(cmd.Start())
	_, err = io.CopyN(io.Discard, stdout, 10_000)
	sh.must(err)
	sh.must(stdout.Close())
	_ = cmd.Wait() // the exit code says more
	sh.want("outcome", outcome{Exit: cmd.ProcessState.ExitCode(), Err: errOut.String()}, outcome{Exit: 1})
	sh.wantNoRowsOnDisk()
}
