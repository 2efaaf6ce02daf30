// Command penstock runs statements against a database, from flags, files, a pipe or a prompt.
package main

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"
	_ "time/tzdata" // so that TIMEZONE works on a machine that has no zone files

	"github.com/alecthomas/kong"

	"github.com/penstockdb/penstock"
)

// The exit codes, which scripts rely on.
const (
	exitOK          = 0
	exitFailed      = 1
	exitUsage       = 2
	exitUnknown     = 3
	exitInterrupted = 130
)

type commands struct {
	Run      runCommand      `cmd:"" default:"withargs" help:"Load CSV into checked Parquet tables, and query them. The word run may be left out."`
	Gqt      gqtCommand      `cmd:"" help:"Run golden-query files."`
	Maintain maintainCommand `cmd:"" help:"Compact and vacuum on a schedule."`
	Serve    serveCommand    `cmd:"" help:"Hold partitions for databases on other hosts."`
	Version  struct{}        `cmd:"" help:"Print the version."`
}

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	var cli commands
	flags := kong.Must(&cli, kong.Name("penstock"), kong.Help(printHelp))
	chosen, err := flags.Parse(args)
	if err != nil {
		fmt.Fprintf(os.Stderr, "penstock: %v\nRun penstock --help to see the flags.\n", err)
		return exitUsage
	}
	switch chosen.Selected().Name {
	case "gqt":
		return cli.Gqt.run(context.Background())
	case "maintain":
		return cli.Maintain.run(context.Background())
	case "serve":
		return cli.Serve.run(context.Background())
	case "version":
		fmt.Println("penstock", version())
		return exitOK
	}
	return cli.Run.run(context.Background())
}

// printHelp gives the program the help of its default command, whose flags kong would leave out.
func printHelp(options kong.HelpOptions, asked *kong.Context) error {
	if asked.Selected() != nil && asked.Selected() != asked.Model.DefaultCmd {
		return kong.DefaultHelpPrinter(options, asked)
	}
	run, err := kong.Trace(asked.Kong, []string{asked.Model.DefaultCmd.Name})
	if err != nil {
		return err
	}
	if err := kong.DefaultHelpPrinter(options, run); err != nil {
		return err
	}
	others := "\nOther commands:\n"
	for _, command := range asked.Model.Children {
		if command != asked.Model.DefaultCmd {
			others += fmt.Sprintf("  %-10s %s\n", command.Name, command.Help)
		}
	}
	_, err = fmt.Fprint(asked.Stdout, others)
	return err
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return "(unknown)"
}

func exitCode(err error) int {
	switch penstock.CodeOf(err) {
	case "":
		return exitOK
	case penstock.CodeCommitUnknown:
		return exitUnknown
	case penstock.CodeCanceled:
		return exitInterrupted
	}
	return exitFailed
}
