package cli

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rpp-project/rpp/internal/audit"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

const (
	auditCSV   format = "csv"
	formatHTML format = "html"
)

type auditOptions struct {
	registry, bucket, region string
	since, until             string
	filter                   audit.Filter
	totals                   bool
	format                   format
}

func auditCommand() *cobra.Command {
	var options auditOptions
	cmd := &cobra.Command{
		Use: "audit", Short: "Show who changed what, and how much", Args: cobra.NoArgs,
		Long: "Show who changed what, and how much. It reads the records bucket with your own AWS credentials.\n" +
			"Each filter of names takes several, repeated or with commas, in any letter case.",
		Example: "  rpp audit --registry registry.yaml --kind apply --team storage --since 7d\n" +
			"  rpp audit --registry registry.yaml --since 12w --format html > audit.html",
		PreRunE: func(*cobra.Command, []string) error { return options.parseFlags(time.Now()) },
		RunE:    asFailure(func(cmd *cobra.Command, _ []string) error { return runAudit(cmd, options) }),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&options.registry, "registry", "", "the registry's `path`, which names the bucket and its region")
	flags.StringVar(&options.bucket, "bucket", "", "the records bucket, in place of --registry")
	flags.StringVar(&options.region, "region", "", "the bucket's region, with --bucket")
	flags.StringVar(&options.since, "since", "", "the start: a date, a time, or an age such as 12h, 30d or 8w (default: 30 days before the end)")
	flags.StringVar(&options.until, "until", "", "the end, written the same way; a date is included (default: now)")
	addWorkspaceFilters(cmd, &options.filter.Teams, &options.filter.Repos, &options.filter.Workspaces)
	flags.StringSliceVar(&options.filter.People, "person", nil, "only what these people asked for or approved")
	flags.StringSliceVar(&options.filter.Kinds, "kind", nil, "only these kinds, such as plan, apply, refusal, unlock or drift")
	flags.BoolVar(&options.filter.Exceptions, "exceptions", false, "only applies that needed no second person: emergencies, and approvals: none")
	flags.BoolVar(&options.totals, "totals", false, "print totals by week and team in place of the events")
	addFormatFlag(cmd, &options.format, auditCSV, formatHTML)
	return cmd
}

func addWorkspaceFilters(cmd *cobra.Command, teams, repos, workspaces *[]string) {
	cmd.Flags().StringSliceVar(teams, "team", nil, "only these teams")
	cmd.Flags().StringSliceVar(repos, "repo", nil, "only these repositories, as owner/name")
	cmd.Flags().StringSliceVar(workspaces, "workspace", nil, "only these workspaces")
}

var ownerAndName = regexp.MustCompile(`^[\w.-]+/[\w.-]+$`)

// parseFlags completes the filter. Its errors are wrong usage.
func (o *auditOptions) parseFlags(now time.Time) (err error) {
	if byFlags := o.registry == ""; byFlags != (o.bucket != "") || byFlags != (o.region != "") {
		return errors.New("give either --registry, or --bucket and --region")
	}
	f := &o.filter
	// A minute ahead, since a runner's clock may be ahead of this one.
	f.Until = now.UTC().Truncate(time.Second).Add(time.Minute)
	if o.until != "" {
		if _, f.Until, err = audit.ParseTime(o.until, now); err != nil {
			return fmt.Errorf("--until %q: %w", o.until, err)
		}
	}
	f.Since = f.Until.Add(-audit.DefaultPeriod)
	if o.since != "" {
		if f.Since, _, err = audit.ParseTime(o.since, now); err != nil {
			return fmt.Errorf("--since %q: %w", o.since, err)
		}
	}
	if !f.Since.Before(f.Until) {
		return errors.New("--since must be earlier than --until, which is now unless you give it")
	}
	return tidyFilters(f.Repos, f.Teams, f.Workspaces, f.People, f.Kinds)
}

// tidyFilters trims the names in place, and refuses those that can match nothing.
func tidyFilters(repos []string, others ...[]string) error {
	for _, names := range append(others, repos) {
		for i, name := range names {
			names[i] = strings.TrimPrefix(strings.TrimSpace(name), "@")
		}
		// An unset shell variable must not widen a report to everyone.
		if names != nil && (len(names) == 0 || slices.Contains(names, "")) {
			return errors.New("a filter has an empty name")
		}
	}
	for _, repo := range repos {
		if !ownerAndName.MatchString(repo) {
			return fmt.Errorf("--repo %q: use owner/name", repo)
		}
	}
	return nil
}

// loadInstallation loads a registry that must name the records bucket. The fix is for one that does not.
func loadInstallation(cmd *cobra.Command, path, fix string) (*registry.Registry, error) {
	reg, found := registry.Load(path)
	if found.HasErrors() {
		cmd.PrintErr(found.Sorted())
		return nil, errReported
	}
	if reg.Pipeline == nil {
		return nil, diag.Errorf(reg.Source, "the registry has no pipeline section, which names the records bucket").WithFix("%s", fix)
	}
	return reg, nil
}

func runAudit(cmd *cobra.Command, options auditOptions) error {
	if options.registry != "" {
		reg, err := loadInstallation(cmd, options.registry, "Use --bucket and --region in place of --registry.")
		if err != nil {
			return err
		}
		options.bucket, options.region = reg.Pipeline.Bucket, reg.Pipeline.Region
	}
	store, err := records.OpenAsUser(cmd.Context(), options.region, options.bucket)
	if err != nil {
		return err
	}
	report, err := audit.Read(cmd.Context(), store, options.filter)
	if err != nil {
		return diag.Errorf(diag.Place{}, "%v", err).
			WithFix("Check that the bucket is in %s, and that your AWS credentials may list and read audit/ in it.", options.region)
	}
	if err := printAudit(cmd.OutOrStdout(), report, options); err != nil {
		return err
	}
	for _, object := range report.Unreadable {
		cmd.PrintErrln(audit.Printable(object.Address + ": error: " + object.Reason))
	}
	if len(report.Unreadable) > 0 {
		return diag.Errorf(diag.Place{}, "the report is incomplete. Objects that could not be read: %d", len(report.Unreadable)).
			WithFix("Use the current rpp, with credentials that may decrypt with %s. Look at any object that is still listed.", records.KeyAlias)
	}
	return nil
}

func printAudit(out io.Writer, report audit.Report, options auditOptions) error {
	events := report.Events
	switch options.format {
	case formatHTML:
		return report.WritePage(out)
	case formatJSON:
		if options.totals {
			report.Entries = nil
		}
		return printJSON(out, report)
	case auditCSV:
		events = report.Fields
	}
	table := report.ByWeekAndTeam()
	if !options.totals {
		table = events()
	}
	if options.format == auditCSV {
		return table.WriteCSV(out)
	}
	if len(table) > 1 {
		if err := table.WriteText(out); err != nil {
			return err
		}
		fmt.Fprintln(out)
	}
	_, err := fmt.Fprintln(out, report.Summary())
	return err
}
