package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rpp-project/rpp/internal/affected"
	"github.com/rpp-project/rpp/internal/check"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/registry"
)

type checkOptions struct {
	registry   string
	workspaces []string
	repo, plan string
	only       []check.Name
	examples   bool
	format     format
}

func checkCommand() *cobra.Command {
	var options checkOptions
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Run the pipeline's checks on the working tree",
		Long: "Run the pipeline's checks on the working tree. It needs no credentials and no Terraform.\n" +
			"The policies need --plan. For fmt and the downloaded modules too, use rpp plan.\n\n" +
			"With --only ai --examples it scores the registry's model on changes that come with rpp. That needs no repository.\n" +
			"It calls Bedrock, or reads the model's key, with your own AWS credentials.",
		Example: "  rpp check --registry ../rpp/registry.yaml --workspace storage-prod\n" +
			"  rpp check --registry registry.yaml --only ai --examples",
		Args: cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error {
			if options.examples != slices.Contains(options.only, check.AI) || options.examples && len(options.only) > 1 {
				return errors.New("the AI review needs a pull request, so by hand it runs only on examples: give both --only ai and --examples")
			}
			if options.examples && (len(options.workspaces) > 0 || options.repo != "" || options.plan != "") {
				return errors.New("the examples come with rpp: leave out --workspace, --repo and --plan")
			}
			if slices.Contains(options.only, check.Policy) && options.plan == "" || options.plan != "" && len(options.workspaces) != 1 {
				return errors.New("the policies check one workspace's plan: give --workspace and --plan")
			}
			if options.plan != "" && len(options.only) > 0 && !slices.Contains(options.only, check.Policy) {
				return fmt.Errorf("only the policies read a plan: leave out --plan or --only %s", options.only[0])
			}
			return nil
		},
		RunE: asFailure(func(cmd *cobra.Command, _ []string) error { return options.run(cmd) }),
	}
	options.addCheckoutFlags(cmd)
	cmd.Flags().StringSliceVar(&options.workspaces, "workspace", nil, "a workspace to check; repeat it for more (default: all of this repository's)")
	addChoicesFlag(cmd, &options.only, "only", "run only these checks, with commas between them", append(check.Offline(), check.AI)...)
	cmd.Flags().BoolVar(&options.examples, "examples", false, "with --only ai: score the registry's model on example changes")
	cmd.Flags().StringVar(&options.plan, "plan", "", "a `file` with the output of terraform show -json, for the policies")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("workspace", completeWorkspaces))
	return cmd
}

// addCheckoutFlags adds the flags that rpp plan has too.
func (o *checkOptions) addCheckoutFlags(cmd *cobra.Command) {
	addRegistryFlag(cmd, &o.registry)
	cmd.Flags().StringVar(&o.repo, "repo", "", "this repository, as OWNER/NAME (default: the origin remote, or the registry's only repository)")
	addFormatFlag(cmd, &o.format)
}

// checkout is a working tree, and the workspaces that were chosen in it.
type checkout struct {
	registry   *registry.Registry
	rules      registry.Rules
	tree       fs.FS
	workspaces []*registry.Workspace
}

// open gives the workspaces that it could find, even with an error.
func (o checkOptions) open(cmd *cobra.Command) (checkout, diag.List) {
	// The registry's warnings are for the platform team, who see them in `rpp registry validate`.
	reg, problems := registry.Load(o.registry)
	rules, unread := registry.LoadRules(o.registry)
	if problems = append(problems, unread...); problems.HasErrors() {
		return checkout{}, problems
	}
	repo, err := git.Open(cmd.Context(), ".")
	if err != nil {
		return checkout{}, diag.List{diag.Errorf(diag.Place{}, "%v", err).WithFix("Run %s inside the repository that holds the Terraform code.", cmd.CommandPath())}
	}
	defer repo.Close()
	tree, err := check.WorkingTree(cmd.Context(), repo)
	if err != nil {
		return checkout{}, diag.List{diag.Errorf(diag.Place{}, "%v", err)}
	}
	workspaces, problems := o.choose(tree, reg, o.thisRepo(cmd.Context(), repo, reg))
	return checkout{reg, rules, tree, workspaces}, problems
}

func (o checkOptions) run(cmd *cobra.Command) error {
	if o.examples {
		return o.scoreModel(cmd)
	}
	at, found := o.open(cmd)
	workspaces := at.workspaces
	found = append(found, o.checkEach(cmd.Context(), at)...)
	allClear := fmt.Sprintf("%d workspaces pass.", len(workspaces))
	if len(workspaces) == 1 {
		allClear = fmt.Sprintf("%s passes.", workspaces[0].Name)
	}
	return printDiagnostics(cmd, o.format, found, allClear+o.skippedChecksNote(workspaces))
}

// thisRepo is empty when nothing tells which repository the checkout is.
func (o checkOptions) thisRepo(ctx context.Context, clone *git.Repo, reg *registry.Registry) registry.Repo {
	if o.repo != "" {
		return registry.NewRepo(o.repo)
	}
	var repos []registry.Repo
	for _, workspace := range reg.Declared() {
		repos = append(repos, workspace.Repo)
	}
	slices.Sort(repos)
	if repos = slices.Compact(repos); len(repos) == 1 {
		return repos[0]
	}
	url, err := clone.OriginURL(ctx)
	if err != nil {
		return ""
	}
	url = strings.TrimSuffix(strings.TrimRight(strings.ToLower(url), "/"), ".git")
	for _, repo := range repos {
		if strings.HasSuffix(url, "/"+string(repo)) || strings.HasSuffix(url, ":"+string(repo)) {
			return repo
		}
	}
	return ""
}

func (o checkOptions) choose(tree fs.FS, reg *registry.Registry, repo registry.Repo) (chosen []*registry.Workspace, problems diag.List) {
	refuse := func(fix, format string, args ...any) {
		problems = append(problems, diag.Errorf(diag.Place{}, format, args...).WithFix("%s", fix))
	}
	for _, typed := range o.workspaces {
		switch workspace := reg.Find(strings.TrimSpace(typed)); {
		case workspace == nil:
			refuse(reg.Suggest(typed, "Use a name that the registry has under workspaces."), "the registry has no workspace %q", typed)
		case repo != "" && workspace.Repo != repo:
			refuse("Run this in that repository, or name this one with --repo.", "%s is in %s, and this is %s", workspace.Name, workspace.Repo, repo)
		case !slices.Contains(chosen, workspace):
			chosen = append(chosen, workspace)
		}
	}
	if len(o.workspaces) > 0 {
		return chosen, problems
	}
	chosen, problems, err := affected.WorkspacesIn(tree, reg, repo)
	switch {
	case err != nil:
		problems = append(problems, diag.From(err))
	case repo == "":
		refuse("Name it with --repo OWNER/NAME, or name a --workspace.", "the origin remote does not tell which of the registry's repositories this is")
	case len(reg.DeclaredIn(repo)) == 0:
		refuse("Give --repo as OWNER/NAME, or register a workspace.", "the registry has no workspace in %q", repo)
	}
	return chosen, problems
}
