package cli

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/rpp-project/rpp/internal/audit"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/doctor"
	"github.com/rpp-project/rpp/internal/registry"
)

type doctorOptions struct {
	doctor.Options
	path                  string
	profiles, roles, only []string
	format                format
}

func doctorCommand() *cobra.Command {
	var options doctorOptions
	cmd := &cobra.Command{
		Use: "doctor", Short: "Check an installation, and name each fix", Args: cobra.NoArgs,
		Long: "Check an installation, and name each fix. It only reads, with your own AWS credentials and the GitHub\n" +
			"token in GH_TOKEN or GITHUB_TOKEN, and downloads the release.\n" +
			"Whatever it cannot read is reported as not checked, and fails the run.",
		Example: "  rpp doctor --registry registry.yaml --assume-role SecurityAudit\n" +
			"  rpp doctor --registry registry.yaml --profile 111111111111=prod --only trust,buckets",
		PreRunE: func(*cobra.Command, []string) error { return options.parseFlags() },
		RunE:    asFailure(func(cmd *cobra.Command, _ []string) error { return runDoctor(cmd, options) }),
	}
	addRegistryFlag(cmd, &options.path)
	flags := cmd.Flags()
	flags.StringArrayVar(&options.profiles, "profile", nil, "the AWS `profile` for one account, as ACCOUNT=PROFILE; may be repeated")
	flags.StringArrayVar(&options.roles, "assume-role", nil, "a `role`'s ARN for its account, or a role's name for every other account; may be repeated")
	flags.StringSliceVar(&options.only, "only", nil, "only these `checks`, with commas between them: "+audit.Join(doctor.Checks))
	addFormatFlag(cmd, &options.format)
	return cmd
}

var (
	accountProfile = regexp.MustCompile(`^(\d{12})=(.+)$`)
	roleToAssume   = regexp.MustCompile(`^(?:arn:[\w-]+:iam::(\d{12}):role/)?[\w+=,.@/-]+$`)
)

// parseFlags reads the flags. Its errors are wrong usage.
func (o *doctorOptions) parseFlags() error {
	o.Access = doctor.Access{Profiles: map[string]string{}, Roles: map[string]string{}}
	given := map[string]bool{}
	for i, value := range slices.Concat(o.profiles, o.roles) {
		var account string
		if i < len(o.profiles) {
			match := accountProfile.FindStringSubmatch(value)
			if match == nil {
				return fmt.Errorf("--profile %q: use ACCOUNT=PROFILE, with the account's 12 digits; AWS_PROFILE chooses your own credentials", value)
			}
			account, o.Access.Profiles[match[1]] = match[1], match[2]
		} else if match := roleToAssume.FindStringSubmatch(value); match == nil {
			return fmt.Errorf("--assume-role %q: use a role's ARN or its name", value)
		} else if account = match[1]; account == "" {
			o.Access.RoleName = value
		} else {
			o.Access.Roles[account] = value
		}
		if given[account] {
			return fmt.Errorf("%q is a second way into %s: give one", value, cmp.Or(account, "every other account"))
		}
		given[account] = true
	}
	for _, name := range o.only {
		check := doctor.Check(strings.ToLower(strings.TrimSpace(name)))
		if !slices.Contains(doctor.Checks, check) {
			return fmt.Errorf("--only %q: use any of %s", name, audit.Join(doctor.Checks))
		}
		o.Only = append(o.Only, check)
	}
	return nil
}

func runDoctor(cmd *cobra.Command, options doctorOptions) error {
	reg, found := registry.Load(options.path)
	rules, ruleProblems := registry.LoadRules(options.path)
	found = append(found, ruleProblems...)
	if reg != nil && reg.Pipeline == nil {
		found = append(found, diag.Errorf(reg.Source, "the registry has no pipeline section, which describes the installation").
			WithFix("Add pipeline, with repo, owner_id, account, region and bucket."))
	}
	if found.HasErrors() {
		return printDiagnostics(cmd, options.format, found, "")
	}
	options.Registry, options.Rules = reg, rules
	options.GitHubURL = cmp.Or(os.Getenv("GITHUB_API_URL"), "https://api.github.com")
	options.GitHubToken = strings.TrimSpace(cmp.Or(os.Getenv("GH_TOKEN"), os.Getenv("GITHUB_TOKEN")))
	report, err := doctor.Run(cmd.Context(), options.Options)
	if err == nil {
		report.Diagnostics = append(report.Diagnostics, found...).Sorted()
		err = printDoctor(cmd, options.format, report)
	}
	if err == nil && options.format != formatJSON && len(options.Only) == 0 && len(report.Checks) > 0 {
		fmt.Fprintf(cmd.OutOrStdout(), "\nOnly a real run shows that jobs work. When no fault is left, start the self-test in a team's repository:\n  %s\n", doctor.SelfTest)
	}
	if err == nil && report.Diagnostics.HasErrors() {
		return errReported
	}
	return err
}

func printDoctor(cmd *cobra.Command, as format, report doctor.Report) error {
	out := cmd.OutOrStdout()
	if as == formatJSON {
		return printJSON(out, report)
	}
	if len(report.Diagnostics) > 0 {
		fmt.Fprintln(out, report.ForReading())
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "CHECK\tSOUND\tFAULTY\tNOT CHECKED")
	for _, tally := range report.Checks {
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\n", tally.Check, tally.Sound, tally.Faulty, tally.NotChecked)
	}
	return table.Flush()
}
