package labcli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rpp-project/rpp/examples"
	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/lab/githubsim"
	"github.com/rpp-project/rpp/internal/sandbox"
)

func demoCommand() *cobra.Command {
	return &cobra.Command{
		Use: "demo", Short: "Watch a change go from plan to test to production", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return demo(cmd.Context(), cmd.OutOrStdout()) },
	}
}

func demo(ctx context.Context, out io.Writer) (err error) {
	path, err := pathWithTerraform(ctx, out)
	if err != nil {
		return err
	}
	l, lines, err := start(ctx, examples.DemoName, examples.Demo, lab.Options{Env: []string{"PATH=" + path}})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, l.Close()) }()

	screen := newTerminal(out)
	fmt.Fprintln(out, "rpp, git and Terraform are real here. GitHub and AWS are stand-ins on this machine.")
	if !sandbox.Confined {
		fmt.Fprintf(out, "Note: %s.\n", sandbox.Unconfined)
	}
	for _, line := range lines {
		if !line.Expectation {
			screen.announce(line)
		}
		if err := l.Do(ctx, line.Text); err != nil {
			printSeen(out, l.LastStep())
			return line.Locate(err)
		}
		switch {
		case line.Expectation:
			fmt.Fprintf(out, "  %s %s\n", screen.paint(green, "✓"), screen.paint(faint, line.Text))
		case strings.HasPrefix(line.Text, "run "):
			output, err := l.Output()
			if err != nil {
				return err
			}
			printIndented(out, "  ", output)
		default:
			screen.show(l.LastStep())
		}
	}
	fmt.Fprintf(out, "\nEvery expectation held. Change %s and run it with `rpp-lab run`.\n", examples.DemoName)
	return nil
}

func (t terminal) announce(line lab.Line) {
	fmt.Fprintln(t.out)
	for _, note := range line.Notes {
		fmt.Fprintln(t.out, t.paint(bold, note))
	}
	fmt.Fprintln(t.out, t.paint(cyan, "> "+line.Text))
}

// show prints what a step left on the pull request, and the roles that it used.
func (t terminal) show(seen lab.Seen) {
	for _, comment := range seen.Comments() {
		fmt.Fprintf(t.out, "  ┌─ rpp's comment on #%d\n", comment.Pull)
		printIndented(t.out, "  │ ", t.markdown(comment.Body))
		fmt.Fprintln(t.out, "  └─")
	}
	for i, status := range seen.Statuses {
		if !slices.ContainsFunc(seen.Statuses[i+1:], func(later githubsim.Status) bool { return later.Context == status.Context }) {
			fmt.Fprintf(t.out, "  %-9s  %s  %s\n", status.Context, t.paint(stateStyles[status.State], status.State), status.Description)
		}
	}
	var roles []string
	for _, session := range seen.Sessions {
		if !slices.Contains(roles, session.RoleName()) {
			roles = append(roles, session.RoleName())
		}
	}
	if len(roles) > 0 {
		fmt.Fprintf(t.out, "  %-9s  %s\n", "roles", strings.Join(roles, ", "))
	}
}

var stateStyles = map[string]style{"success": green, "pending": yellow, "failure": red, "error": red}
