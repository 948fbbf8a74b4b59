// Package labcli is the command line of rpp-lab.
package labcli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/version"
)

// The exit statuses.
const (
	exitGood   = 0
	exitFailed = 1
	exitUsage  = 2
)

// Main runs one command line and gives its exit status.
func Main(args []string, stdout, stderr io.Writer) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// Left alone, a reader that goes early, such as head, would end the lab before it has stopped moto.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	// An error from before a command's work starts is cobra's, and so wrong usage.
	working := false
	root := &cobra.Command{
		Use: "rpp-lab", Short: "Run rpp on this machine, against stand-ins for GitHub and AWS", Version: version.Number,
		Args: cobra.NoArgs, SilenceErrors: true, SilenceUsage: true,
		PersistentPreRun: func(cmd *cobra.Command, _ []string) { working = cmd.HasParent() },
		RunE: func(cmd *cobra.Command, _ []string) error {
			cmd.PrintErr(cmd.UsageString() + "\n")
			return errors.New("a command is needed")
		},
	}
	root.AddCommand(runCommand(), demoCommand())
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)

	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return exitGood
	case !working:
		fmt.Fprintf(stderr, "error: %v\n  fix: see `%s --help`.\n", err, cmd.CommandPath())
		return exitUsage
	case errors.As(err, new(diag.Diagnostic)):
		fmt.Fprintln(stderr, err)
	default:
		fmt.Fprintln(stderr, "error:", err)
	}
	return exitFailed
}

// start reads a scenario and starts its lab, with the rpp that lies beside this program.
func start(ctx context.Context, name string, data []byte, options lab.Options) (*lab.Lab, []lab.Line, error) {
	scenario, problems := lab.Parse(name, data)
	if len(problems) > 0 {
		errs := make([]error, len(problems))
		for i, problem := range problems {
			errs[i] = problem
		}
		return nil, nil, errors.Join(errs...)
	}
	if len(scenario.Lines) == 0 {
		return nil, nil, diag.Errorf(diag.Place{File: name}, "the scenario has no steps").
			WithFix("write them before the first file, starting with one like `open USER FOLDER`.")
	}
	self, err := os.Executable()
	if err != nil {
		return nil, nil, err
	}
	options.RPP = filepath.Join(filepath.Dir(self), "rpp")
	if _, err := os.Stat(options.RPP); err != nil {
		return nil, nil, diag.Errorf(diag.Place{File: options.RPP}, "rpp is not beside rpp-lab").WithFix("`make build` writes both.")
	}
	l, err := lab.Start(ctx, scenario.Files, options)
	if err != nil {
		return nil, nil, diag.Errorf(diag.Place{File: name}, "%v", err)
	}
	return l, scenario.Lines, nil
}
