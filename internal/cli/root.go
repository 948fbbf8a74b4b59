// Package cli turns flags into calls, and answers into text or JSON.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/version"
)

// The exit statuses.
const (
	exitGood   = 0
	exitFailed = 1
	exitUsage  = 2
)

// errReported ends a command that has already said why it failed.
var errReported = errors.New("already reported")

// failure marks an error of a command's work. Every other error is cobra's, and so wrong usage.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// asFailure adapts a command's body, so that its errors end in exit status 1.
func asFailure(body func(cmd *cobra.Command, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := body(cmd, args); err != nil {
			return failure{err}
		}
		return nil
	}
}

// group makes a command that only holds others. Without one of them it is wrong usage.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: needsCommand}
	cmd.AddCommand(commands...)
	return cmd
}

func needsCommand(cmd *cobra.Command, _ []string) error {
	cmd.PrintErr(cmd.UsageString() + "\n")
	return errors.New("a command is needed")
}

func rootCommand(stdout, stderr io.Writer) *cobra.Command {
	root := group("rpp", "Plan and apply Terraform from pull requests, under rules that no repository can change",
		applyCommand(), jobCommand(), versionCommand())
	section := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
		}
		root.AddCommand(commands...)
	}
	section("Before you push:", affectedCommand(), checkCommand(), planCommand())
	section("To set rpp up:", doctorCommand(), iamCommand(), initCommand(), registryCommand())
	section("To see what was done:", auditCommand(), statusCommand())
	root.Version = version.Number
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetOut(stdout)
	root.SetErr(stderr)
	// Cobra's own would answer an unknown shell with its help, and succeed.
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		completion.RunE = needsCommand
	}
	return root
}

// Main runs one command line and gives its exit status.
func Main(args []string, stdout, stderr io.Writer) int {
	// The runner sends a cancelled job two signals. Both end in this one cancellation.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	root := rootCommand(stdout, stderr)
	root.SetArgs(args)

	cmd, err := root.ExecuteContextC(ctx)
	var located diag.Diagnostic
	switch {
	case err == nil:
		return exitGood
	case errors.Is(err, errReported):
	case !errors.As(err, new(failure)):
		fmt.Fprintf(stderr, "error: %v\n  fix: see `%s --help`.\n", err, cmd.CommandPath())
		return exitUsage
	case errors.As(err, &located):
		fmt.Fprintln(stderr, located.Error())
	default:
		fmt.Fprintln(stderr, "error:", err)
	}
	return exitFailed
}
