package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/rpp-project/rpp/internal/affected"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/registry"
)

type affectedOptions struct {
	registry, repo, base, head string
	format                     format
}

func affectedCommand() *cobra.Command {
	var options affectedOptions
	cmd := &cobra.Command{
		Use:     "affected",
		Short:   "Show which workspaces a change affects, and why",
		Long:    "Show which workspaces a change affects, and why.\n\nRun it in a checkout. It compares commits, so uncommitted changes do not count.",
		Example: "  rpp affected --registry ../rpp/registry.yaml --repo acme/infra --base origin/main --head HEAD",
		Args:    cobra.NoArgs,
		RunE:    asFailure(func(cmd *cobra.Command, _ []string) error { return options.run(cmd) }),
	}
	addRegistryFlag(cmd, &options.registry)
	cmd.Flags().StringVar(&options.repo, "repo", "", "this repository's name in the registry, as OWNER/NAME (required)")
	cmd.Flags().StringVar(&options.base, "base", "", "the branch or commit that the change is to be merged into (required)")
	cmd.Flags().StringVar(&options.head, "head", "HEAD", "the branch or commit that holds the change")
	cobra.CheckErr(errors.Join(cmd.MarkFlagRequired("repo"), cmd.MarkFlagRequired("base")))
	addFormatFlag(cmd, &options.format)
	return cmd
}

func (o affectedOptions) run(cmd *cobra.Command) (err error) {
	defer collectRarely()()
	// The registry loads while git reads the code.
	var reg *registry.Registry
	var problems diag.List
	loaded := make(chan struct{})
	go func() {
		defer close(loaded)
		reg, problems = registry.Load(o.registry)
	}()
	var code *affected.Code
	var base, head git.Hash
	repo, err := git.Open(cmd.Context(), ".")
	if err == nil {
		defer func() { err = errors.Join(err, repo.Close()) }()
		code, base, head, err = o.read(cmd.Context(), repo)
	}
	if err == nil {
		code.ParseUnitsUntil(cmd.Context(), head, loaded)
	}
	<-loaded
	if problems.HasErrors() {
		return printDiagnostics(cmd, o.format, problems, "")
	}
	name := registry.NewRepo(o.repo)
	// A typo in the name must not read as "nothing is affected".
	if _, listed := reg.Repos[name]; !listed && len(reg.DeclaredIn(name)) == 0 {
		return fmt.Errorf("the registry has no repository %q\n  fix: give --repo as OWNER/NAME, or list a new repository under `repos`", o.repo)
	}
	if err != nil {
		return err
	}
	result, err := code.Analysis(reg, name).Between(cmd.Context(), base, head)
	if err != nil {
		return err
	}
	if o.format == formatJSON {
		return printJSON(cmd.OutOrStdout(), result)
	}
	printAffected(cmd.OutOrStdout(), result)
	return nil
}

func (o affectedOptions) read(ctx context.Context, repo *git.Repo) (code *affected.Code, base, head git.Hash, err error) {
	base, baseErr := repo.Resolve(ctx, o.base)
	head, headErr := repo.Resolve(ctx, o.head)
	if err := errors.Join(baseErr, headErr); err != nil {
		return nil, "", "", err
	}
	var listing sync.WaitGroup
	defer listing.Wait()
	listing.Go(func() {
		// The repository keeps the tree for the analysis, which meets any error again.
		if start, err := repo.MergeBase(ctx, base, head); err == nil {
			_, _ = repo.Tree(ctx, start)
		}
	})
	code, err = affected.ReadCode(ctx, repo, head)
	return code, base, head, err
}

func printAffected(out io.Writer, result affected.Result) {
	if len(result.Workspaces) == 0 {
		fmt.Fprintln(out, "No workspace is affected.")
	}
	for _, workspace := range result.Workspaces {
		if workspace.Removed {
			fmt.Fprintln(out, workspace.Name, "(removed: its code is gone, and its resources would be left behind)")
		} else {
			fmt.Fprintln(out, workspace.Name)
		}
		for _, reason := range workspace.Reasons {
			fmt.Fprintln(out, " ", quoteIfUnprintable(reason))
		}
	}
	if len(result.Unregistered) > 0 {
		fmt.Fprintln(out, "\nThese roots changed and are not in the registry. Add a workspace for each, or list it under `ignore`:")
	}
	for _, dir := range result.Unregistered {
		fmt.Fprintln(out, " ", quoteIfUnprintable(dir))
	}
	fmt.Fprint(out, result.Refused)
}

// quoteIfUnprintable keeps a file's name from starting a line or steering the terminal.
func quoteIfUnprintable(text string) string {
	if strings.ContainsFunc(text, func(c rune) bool { return !strconv.IsPrint(c) }) {
		return strconv.Quote(text)
	}
	return text
}
