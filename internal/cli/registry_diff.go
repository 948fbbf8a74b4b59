package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rpp-project/rpp/internal/grants"
	"github.com/rpp-project/rpp/internal/plaintext"
	"github.com/rpp-project/rpp/internal/registry"
)

func diffCommand() *cobra.Command {
	var as format
	var paths [2]registryPath
	cmd := &cobra.Command{
		Use: "diff OLD NEW", Short: "Say what a change to the registry grants and takes away", Args: cobra.ExactArgs(2),
		Long: "Say what a change to the registry grants and takes away: owners, approvals, roles, states, secrets and allow.\n" +
			"OLD and NEW are each a YAML file, or a folder of them. It exits 0 whether or not they differ, and compares no check rules.",
		Example: "  rpp registry diff old/registry.yaml registry.yaml",
		PreRunE: func(_ *cobra.Command, args []string) error {
			if err := paths[0].Set(args[0]); err != nil {
				return err
			}
			return paths[1].Set(args[1])
		},
		RunE: asFailure(func(cmd *cobra.Command, _ []string) error {
			old, ofOld := registry.Load(string(paths[0]))
			now, ofNow := registry.Load(string(paths[1]))
			if old == nil || now == nil {
				return printDiagnostics(cmd, as, slices.Concat(ofOld, ofNow), "")
			}
			answer := struct {
				Changes []grants.Change `json:"changes"`
			}{grants.Between(old, now)}
			if as == formatJSON {
				return printJSON(cmd.OutOrStdout(), answer)
			}
			printChanges(cmd.OutOrStdout(), answer.Changes)
			return nil
		}),
	}
	addFormatFlag(cmd, &as)
	return cmd
}

func printChanges(out io.Writer, changes []grants.Change) {
	const named = 5
	if len(changes) == 0 {
		fmt.Fprintln(out, "The change grants nothing, takes nothing away, and alters no workspace.")
		return
	}
	touched := map[registry.WorkspaceName]bool{}
	for _, change := range changes {
		for _, name := range change.Workspaces {
			touched[name] = true
		}
	}
	fmt.Fprintf(out, "The change alters %s.\n", plaintext.Count(len(touched), "workspace"))
	headings := map[grants.Kind]string{grants.Grants: "Grants", grants.TakesAway: "Takes away", grants.Changes: "Also changes"}
	for i, change := range changes {
		if i == 0 || changes[i-1].Kind != change.Kind {
			fmt.Fprintf(out, "\n%s:\n", headings[change.Kind])
		}
		var names []string
		for _, name := range change.Workspaces[:min(len(change.Workspaces), named)] {
			names = append(names, string(name))
		}
		switch text := quoteIfUnprintable(change.Text); len(change.Workspaces) {
		case 0:
			fmt.Fprintf(out, "  %s\n", text)
		case 1:
			fmt.Fprintf(out, "  %s: %s\n", names[0], text)
		case len(names):
			fmt.Fprintf(out, "  %d workspaces: %s\n    %s\n", len(names), text, strings.Join(names, ", "))
		default:
			fmt.Fprintf(out, "  %d workspaces: %s\n    %s and %d more\n", len(change.Workspaces), text, strings.Join(names, ", "), len(change.Workspaces)-named)
		}
	}
}
