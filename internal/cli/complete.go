package cli

import (
	"github.com/spf13/cobra"

	"github.com/rpp-project/rpp/internal/registry"
)

// completeWorkspaces offers a shell the names in the registry that the command line has named so far.
func completeWorkspaces(cmd *cobra.Command, _ []string, _ string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	if reg, problems := registry.Load(cmd.Flag("registry").Value.String()); !problems.HasErrors() {
		for _, workspace := range reg.All() {
			names = append(names, cobra.CompletionWithDesc(string(workspace.Name), workspace.Dir))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
