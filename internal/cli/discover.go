package cli

import (
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/rpp-project/rpp/internal/check"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/discover"
	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/registry"
)

type discoverOptions struct {
	repo, merge string
	format      format
}

func discoverCommand() *cobra.Command {
	var options discoverOptions
	cmd := &cobra.Command{
		Use:   "discover [DIR]",
		Short: "Draft registry entries for the Terraform code in a checkout",
		Long: "Draft registry entries for the Terraform code in a checkout, or in its folder DIR. It uses no network.\n" +
			"The draft goes to standard output, with a mark at each gap. What was left out goes to standard error.",
		Example: "  rpp registry discover ../infra --repo acme/infra > registry/infra.yaml",
		Args:    cobra.MaximumNArgs(1),
		PreRunE: func(*cobra.Command, []string) error {
			if problem := registry.ValueProblem("pipeline.repo", options.repo); problem != "" {
				return fmt.Errorf("--repo must be OWNER/NAME, such as acme/infra: %.200q %s", options.repo, problem)
			}
			return nil
		},
		RunE: asFailure(func(cmd *cobra.Command, args []string) error { return options.run(cmd, append(args, ".")[0]) }),
	}
	cmd.Flags().StringVar(&options.repo, "repo", "", "the repository, as OWNER/NAME (required)")
	cobra.CheckErr(cmd.MarkFlagRequired("repo"))
	cmd.Flags().Var((*registryPath)(&options.merge), "merge", "a registry: print only what it lacks, as a file to put beside it or to copy from")
	addFormatFlag(cmd, &options.format)
	return cmd
}

func (o discoverOptions) run(cmd *cobra.Command, dir string) error {
	var known *registry.Sources
	if o.merge != "" {
		var found diag.List
		if known, found = registry.LoadSources(o.merge); known == nil {
			fmt.Fprint(cmd.ErrOrStderr(), found)
			return errReported
		}
	}
	checkout, err := git.Open(cmd.Context(), dir)
	if err != nil {
		return diag.Errorf(diag.Place{File: dir}, "%v", err).WithFix("Name a folder in a git checkout of %s.", o.repo)
	}
	defer checkout.Close()
	under, err := folderIn(checkout, dir)
	if err != nil {
		return err
	}
	tree, err := check.WorkingTree(cmd.Context(), checkout)
	if err != nil {
		return err
	}
	defer collectRarely()()
	result, err := discover.Repository(cmd.Context(), tree, registry.NewRepo(o.repo), under, known)
	if err != nil {
		return err
	}
	if o.format == formatJSON {
		return printJSON(cmd.OutOrStdout(), result)
	}
	if err := result.WriteYAML(cmd.OutOrStdout()); err != nil {
		return err
	}
	summariseDraft(cmd.ErrOrStderr(), result)
	return nil
}

// folderIn gives a folder's path from the top of its checkout.
func folderIn(checkout *git.Repo, dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return "", err
	}
	return filepath.Rel(checkout.Top(), dir)
}

func summariseDraft(out io.Writer, result *discover.Result) {
	problems := result.Conflicts
	for _, root := range result.Unsupported {
		for _, problem := range root.Problems {
			problem.Severity, problem.Snippet = diag.Warning, ""
			problem.Message = fmt.Sprintf("%q is not supported: %s", root.Title(), problem.Message)
			problems = append(problems, problem)
		}
	}
	fmt.Fprint(out, problems.Sorted())
	fmt.Fprintf(out, "Workspaces: %d. Teams: %d. Not supported: %d. Conflicts: %d.\n",
		len(result.Workspaces), len(result.Teams), len(result.Unsupported), len(result.Conflicts))
	if len(result.Workspaces) > 0 {
		fmt.Fprintf(out, "Replace each \"%s...>\", then run rpp registry validate and rpp check.\n", registry.GapMark)
	}
}
