package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

// shownWorkspace is a workspace or a pattern as the jobs get it, with the source of each value.
type shownWorkspace struct {
	*registry.Workspace
	Values []registry.Value `json:"values"`
}

func showCommand() *cobra.Command {
	var options registryOptions
	cmd := &cobra.Command{
		Use: "show [WORKSPACE]", Short: "Print a workspace with its defaults filled in, and where each value came from", Args: cobra.MaximumNArgs(1),
		Long: "Print a workspace with its defaults filled in, and where each value came from. With no name, print them all.\n" +
			"The name of an entry prints all that it stands for. A pattern answers to the name of any folder that it could take.",
		Example:           "  rpp registry show storage-prod --registry registry.yaml",
		ValidArgsFunction: completeWorkspaces,
		RunE:              asFailure(func(cmd *cobra.Command, args []string) error { return showRegistry(cmd, options, args) }),
	}
	addRegistryFlag(cmd, &options.path)
	addFormatFlag(cmd, &options.format)
	return cmd
}

func showRegistry(cmd *cobra.Command, options registryOptions, names []string) error {
	sources, found := registry.LoadSources(options.path)
	if sources == nil {
		return printDiagnostics(cmd, options.format, found, "")
	}
	workspaces := sources.Declared()
	for _, typed := range names {
		if workspaces = sources.MadeFrom(typed); len(workspaces) == 0 {
			return printDiagnostics(cmd, options.format, diag.List{diag.Errorf(diag.Place{}, "the registry has no workspace %q", typed).
				WithFix("%s", sources.Suggest(typed, "With no name, all are shown."))}, "")
		}
	}
	answer := struct {
		Workspaces []shownWorkspace `json:"workspaces"`
	}{[]shownWorkspace{}}
	for _, workspace := range workspaces {
		answer.Workspaces = append(answer.Workspaces, shownWorkspace{workspace, sources.Values(workspace)})
	}
	if options.format == formatJSON {
		return printJSON(cmd.OutOrStdout(), answer)
	}
	for i, workspace := range answer.Workspaces {
		if i > 0 {
			fmt.Fprintln(cmd.OutOrStdout())
		}
		if err := workspace.print(cmd.OutOrStdout()); err != nil {
			return err
		}
	}
	return nil
}

func (w shownWorkspace) print(out io.Writer) error {
	// One long list would push every source off the screen.
	const widest = 72
	plainly := func(value json.RawMessage) string {
		text := string(value)
		_ = json.Unmarshal(value, &text) // Anything but a string stays JSON.
		return quoteIfUnprintable(text)
	}
	fmt.Fprintf(out, "%s (%s)\n", w.Name, w.Source)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, value := range w.Values {
		source, text := value.From, plainly(value.Value)
		if value.File != "" {
			source += ", " + value.String()
		}
		if value.Written != nil {
			source += ", as " + plainly(value.Written)
		}
		if len(text) > widest {
			fmt.Fprintf(table, "  %s\t%s  # %s\n", quoteIfUnprintable(value.Field), text, source)
		} else {
			fmt.Fprintf(table, "  %s\t%s\t# %s\n", quoteIfUnprintable(value.Field), text, source)
		}
	}
	return table.Flush()
}
