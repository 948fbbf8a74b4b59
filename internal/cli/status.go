package cli

import (
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/rpp-project/rpp/internal/audit"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/progress"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/status"
)

type statusOptions struct {
	registry string
	filter   status.Filter
	format   format
}

func statusCommand() *cobra.Command {
	var options statusOptions
	cmd := &cobra.Command{
		Use: "status", Short: "Show what is live, and where it differs from the default branch", Args: cobra.NoArgs,
		Long: "Show what is live, and where it differs from the default branch. It reads the records bucket with your own AWS credentials.\n" +
			"Each filter takes several names, repeated or with commas, in any letter case.",
		Example: "  rpp status --registry registry.yaml --team storage --state behind,abandoned\n" +
			"  rpp status --registry registry.yaml --format html > status.html",
		PreRunE: func(*cobra.Command, []string) error { return options.parseFlags() },
		RunE:    asFailure(func(cmd *cobra.Command, _ []string) error { return runStatus(cmd, options) }),
	}
	cmd.Flags().SortFlags = false
	addRegistryFlag(cmd, &options.registry)
	addWorkspaceFilters(cmd, &options.filter.Teams, &options.filter.Repos, &options.filter.Workspaces)
	cmd.Flags().StringSliceVar(&options.filter.States, "state", nil, "only these states: "+audit.Join(progress.States))
	addFormatFlag(cmd, &options.format, formatHTML)
	return cmd
}

// parseFlags tidies the filter. Its errors are wrong usage.
func (o *statusOptions) parseFlags() error {
	f := o.filter
	if err := tidyFilters(f.Repos, f.Teams, f.Workspaces, f.States); err != nil {
		return err
	}
	for _, state := range f.States {
		if !audit.Among([]string{state}, progress.States...) {
			return fmt.Errorf("--state %q: use any of: %s", state, audit.Join(progress.States))
		}
	}
	return nil
}

func runStatus(cmd *cobra.Command, options statusOptions) error {
	reg, err := loadInstallation(cmd, options.registry, "Add it, or name the registry that is published.")
	if err != nil {
		return err
	}
	if err := options.filter.Check(reg); err != nil {
		return err
	}
	store, err := records.OpenAsUser(cmd.Context(), reg.Pipeline.Region, reg.Pipeline.Bucket)
	if err != nil {
		return err
	}
	report, err := status.Read(cmd.Context(), store, reg, options.filter)
	if err != nil {
		failed := diag.Errorf(diag.Place{}, "%s", audit.Printable(err.Error()))
		if records.Denied(err) {
			return failed.WithFix("Use credentials that have the policy RPPAuditor. One made before `rpp status` existed reads only audit/: " +
				"run `rpp iam` again, and deploy what it writes.")
		}
		return failed.WithFix("Check your AWS credentials, and that the bucket is in %s.", reg.Pipeline.Region)
	}
	if err := printStatus(cmd.OutOrStdout(), report, options.format); err != nil {
		return err
	}
	for _, workspace := range report.Unreadable {
		cmd.PrintErrln(audit.Printable(string(workspace.Name) + ": error: " + workspace.Reason))
	}
	if len(report.Unreadable) > 0 {
		return diag.Errorf(diag.Place{}, "the report is incomplete. Workspaces that could not be read: %d", len(report.Unreadable)).
			WithFix("Use the current rpp. Look at any record that is still listed.")
	}
	return nil
}

func printStatus(out io.Writer, report status.Report, as format) error {
	switch as {
	case formatJSON:
		return printJSON(out, report)
	case formatHTML:
		server, err := status.GitHubServer()
		if err != nil {
			return err
		}
		return report.WritePage(out, server, time.Now())
	}
	return report.WriteText(out)
}
