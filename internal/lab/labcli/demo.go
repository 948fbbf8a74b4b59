package labcli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rpp-project/rpp/examples"
	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/lab/githubsim"
	"github.com/rpp-project/rpp/internal/sandbox"
)

func demoCommand() *cobra.Command {
	var flags labFlags
	cmd := &cobra.Command{
		Use: "demo [FILE]", Short: "Watch a change go from plan to test to production, or watch a scenario of your own", Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			name, scenario := examples.DemoName, examples.Demo
			options, err := flags.options()
			if err == nil && len(args) > 0 {
				name = args[0]
				scenario, err = os.ReadFile(name)
			}
			if err != nil {
				return err
			}
			return demo(cmd.Context(), name, scenario, options, cmd.OutOrStdout())
		},
	}
	flags.addTo(cmd)
	return cmd
}

func demo(ctx context.Context, name string, scenario []byte, options lab.Options, out io.Writer) (err error) {
	path, err := pathWithTerraform(ctx, out)
	if err != nil {
		return err
	}
	options.Env = []string{"PATH=" + path}
	l, lines, err := start(ctx, name, scenario, options)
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
			// What an expectation judged is on the screen already.
			if !line.Expectation {
				printSeen(out, l.LastStep())
			}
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
	fmt.Fprintln(out, "\nEvery expectation held.")
	if name == examples.DemoName {
		fmt.Fprintln(out, "To try rpp on your own Terraform, follow docs/tutorial.md.")
	}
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
