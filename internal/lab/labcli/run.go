package labcli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rpp-project/rpp/internal/lab"
)

type runOptions struct {
	labFlags
	verbose bool
}

func runCommand() *cobra.Command {
	var options runOptions
	cmd := &cobra.Command{
		Use: "run FILE", Short: "Run a scenario, and check its expectations", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return options.run(cmd.Context(), args[0], cmd.OutOrStdout())
		},
	}
	cmd.Flags().BoolVarP(&options.verbose, "verbose", "v", false, "show each step's job logs, comments and statuses")
	options.addTo(cmd)
	return cmd
}

func (o runOptions) run(ctx context.Context, file string, out io.Writer) (err error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	options, err := o.options()
	if err != nil {
		return err
	}
	l, lines, err := start(ctx, file, data, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, l.Close()) }()
	for _, line := range lines {
		fmt.Fprintf(out, "%3d  %s\n", line.Place.Line, line.Text)
		err := l.Do(ctx, line.Text)
		if (o.verbose && !line.Expectation) || (!o.verbose && err != nil) {
			printSeen(out, l.LastStep())
		}
		if err != nil {
			return line.Locate(err)
		}
	}
	fmt.Fprintln(out, "ok")
	return nil
}

// printSeen shows a step as it was, for someone who looks for a fault.
func printSeen(out io.Writer, seen lab.Seen) {
	for _, job := range seen.Jobs {
		fmt.Fprintf(out, "     --- job %s: exit status %d\n", job.Name(), job.Exit)
		printIndented(out, "     ", job.Log)
	}
	for _, comment := range seen.Comments() {
		fmt.Fprintf(out, "     --- comment on #%d\n", comment.Pull)
		printIndented(out, "     ", comment.Body)
	}
	for _, status := range seen.Statuses {
		fmt.Fprintf(out, "     --- status %s on %.7s: %s: %s\n", status.Context, status.Commit, status.State, status.Description)
	}
}

func printIndented(out io.Writer, margin, text string) {
	for line := range strings.Lines(text) {
		fmt.Fprintln(out, strings.TrimRight(margin+line, " \n"))
	}
}
