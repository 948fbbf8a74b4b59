package cli

import (
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/iam"
	"github.com/rpp-project/rpp/internal/iam/iamtf"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/scaffold"
)

type iamOptions struct {
	iamtf.Options
	registry, out string
	format        format
}

type iamAnswer struct {
	Diagnostics  diag.List         `json:"diagnostics"`
	Written      []string          `json:"written"`
	Removed      []string          `json:"removed,omitempty"`
	Installation *iam.Installation `json:"installation"`
}

func iamCommand() *cobra.Command {
	var options iamOptions
	cmd := &cobra.Command{
		Use: "iam", Short: "Write Terraform for the pipeline's roles and records, and the policies that teams adopt", Args: cobra.NoArgs,
		Long: "Write Terraform for the pipeline's roles and records, and the policies that teams adopt.\n" +
			"It calls nothing in AWS: you apply each account's folder, or all of them with rollout.sh.\n" +
			"Give the same flags on every run.",
		Example: "  rpp iam --registry registry.yaml --out iam",
		RunE:    asFailure(func(cmd *cobra.Command, _ []string) error { return writeIAM(cmd, options) }),
	}
	addRegistryFlag(cmd, &options.registry)
	addFormatFlag(cmd, &options.format)
	flags := cmd.Flags()
	flags.StringVar(&options.out, "out", "iam", "the folder to write to")
	flags.BoolVar(&options.ExistingProvider, "existing-oidc-provider", false, "use the OIDC provider for GitHub that the account already has")
	flags.StringArrayVar(&options.Import, "import", nil, "take over a `role` that exists, and replace its trust: an ARN, a name or a pattern")
	flags.StringArrayVar(&options.Skip, "skip", nil, "leave a `role` to its owner, and write its policies under adopt/: an ARN, a name or a pattern")
	return cmd
}

func writeIAM(cmd *cobra.Command, options iamOptions) error {
	reg, found := registry.Load(options.registry)
	if found = append(found, scaffold.Unfilled(reg)...); found.HasErrors() {
		return printDiagnostics(cmd, options.format, found, "")
	}
	installation, problems := iam.Design(reg)
	if found = slices.Concat(found, problems, planHopWarnings(reg)); installation == nil {
		return printDiagnostics(cmd, options.format, found, "")
	}
	files, err := iamtf.Render(installation, options.Options)
	if err != nil {
		return err
	}
	removed, err := files.Write(options.out)
	if err != nil {
		return diag.Errorf(diag.Place{File: options.out}, "cannot write there: %v", err).WithFix("Give --out a folder that you can write to.")
	}
	answer := iamAnswer{Diagnostics: found.Sorted(), Written: files.Paths(), Removed: removed, Installation: installation}
	if options.format == formatJSON {
		return printJSON(cmd.OutOrStdout(), answer)
	}
	answer.print(cmd.OutOrStdout(), options.out)
	return nil
}

// planHopWarnings names each role that unreviewed code will reach. rpp does not write its permissions, and it is
// often the role that a team has always deployed with.
func planHopWarnings(reg *registry.Registry) (found diag.List) {
	named := map[registry.RoleARN]bool{}
	for _, workspace := range reg.Declared() {
		for _, role := range iam.AssumableRoles(workspace, registry.Plan) {
			if !named[role] {
				named[role] = true
				found = append(found, diag.Warningf(workspace.Source, "plans of %s, which nobody has reviewed, may assume %s", workspace.Name, role).
					WithFix("Adopt its trust only if that role cannot write. `rpp doctor` tests that."))
			}
		}
	}
	return found
}

func (a iamAnswer) print(out io.Writer, dir string) {
	fmt.Fprint(out, a.Diagnostics)
	var accounts, adopt []string
	for _, name := range a.Written {
		if strings.HasSuffix(name, ".tf") {
			accounts = append(accounts, path.Dir(name))
		} else if name != iamtf.Rollout {
			adopt = append(adopt, name)
		}
	}
	list := func(names []string) {
		const shown = 20
		for _, name := range names[:min(len(names), shown)] {
			fmt.Fprintln(out, " ", filepath.Join(dir, name))
		}
		if len(names) > shown {
			fmt.Fprintf(out, "  and %d more\n", len(names)-shown)
		}
	}
	fmt.Fprintln(out, "Apply each folder in the account that it is named after:")
	list(accounts)
	fmt.Fprintf(out, "This does so for all of them, with a role that you can assume in each:\n  sh %s ROLE STATE_BUCKET\n", filepath.Join(dir, iamtf.Rollout))
	fmt.Fprintln(out, "Give these policies to the owners of the buckets and roles, to add to their own:")
	list(adopt)
	if len(a.Removed) > 0 {
		fmt.Fprintln(out, "Removed these, which the registry no longer needs. What they made is still in AWS:")
	}
	for _, name := range a.Removed {
		fmt.Fprintln(out, " ", filepath.Join(dir, name))
	}
}
