package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/scaffold"
)

// registryOptions are the flags of the registry's commands.
type registryOptions struct {
	path   string
	format format
}

func registryCommand() *cobra.Command {
	return group("registry", "Keep the registry of workspaces",
		registrySubcommand("validate", "Report every problem in the registry", validateRegistry),
		registrySubcommand("publish", "Validate the registry, then upload it and the check rules, with your own AWS credentials", publishRegistry),
		showCommand(), diffCommand(), discoverCommand(), schemaCommand())
}

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use: "schema", Short: "Print the registry's JSON Schema, for editors", Args: cobra.NoArgs,
		Example: "  rpp registry schema > registry.schema.json",
		RunE: asFailure(func(cmd *cobra.Command, _ []string) error {
			return printJSON(cmd.OutOrStdout(), registry.JSONSchema())
		}),
	}
}

func registrySubcommand(use, short string, run func(*cobra.Command, registryOptions) error) *cobra.Command {
	var options registryOptions
	cmd := &cobra.Command{
		Use: use, Short: short, Args: cobra.NoArgs,
		Example: "  rpp registry " + use + " --registry registry.yaml",
		RunE:    asFailure(func(cmd *cobra.Command, _ []string) error { return run(cmd, options) }),
	}
	addRegistryFlag(cmd, &options.path)
	addFormatFlag(cmd, &options.format)
	return cmd
}

func validateRegistry(cmd *cobra.Command, options registryOptions) error {
	reg, found := registry.Load(options.path)
	if reg == nil {
		return printDiagnostics(cmd, options.format, found, "")
	}
	return printDiagnostics(cmd, options.format, found,
		fmt.Sprintf("The registry is valid. %s Teams: %d.", countWorkspaces(reg), len(reg.Teams)))
}

func publishRegistry(cmd *cobra.Command, options registryOptions) error {
	reg, found := registry.Load(options.path)
	rules, ruleProblems := registry.LoadRules(options.path)
	found = slices.Concat(found, ruleProblems, scaffold.Unfilled(reg))
	if reg != nil && reg.Pipeline == nil {
		found = append(found, diag.Errorf(reg.Source, "the registry has no pipeline section, which says where to publish it").
			WithFix("Add pipeline, with repo, owner_id, account, region and bucket."))
	}
	if found.HasErrors() {
		return printDiagnostics(cmd, options.format, found, "")
	}
	store, err := records.OpenAsUser(cmd.Context(), reg.Pipeline.Region, reg.Pipeline.Bucket)
	if err != nil {
		found = append(found, diag.From(err))
	} else if err := store.Publish(cmd.Context(), reg, rules); err != nil {
		found = append(found, diag.Errorf(reg.Pipeline.Source, "publishing to s3://%s failed: %v", reg.Pipeline.Bucket, err).
			WithFix("Check that the bucket exists in %s and that your AWS credentials may write to it, then publish again.", reg.Pipeline.Region))
	}
	return printDiagnostics(cmd, options.format, found,
		fmt.Sprintf("Published to s3://%s. %s Rule files: %d.", reg.Pipeline.Bucket, countWorkspaces(reg), len(rules)))
}

func countWorkspaces(reg *registry.Registry) string {
	if len(reg.Patterns) > 0 {
		return fmt.Sprintf("Workspaces: %d. Patterns: %d.", len(reg.Workspaces), len(reg.Patterns))
	}
	return fmt.Sprintf("Workspaces: %d.", len(reg.Workspaces))
}
