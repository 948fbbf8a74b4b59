package cli

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/rpp-project/rpp/central"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/scaffold"
)

// initOptions are the flags of `rpp init`.
type initOptions struct {
	scaffold.Options
	check  bool
	format format
}

var codeOwner = regexp.MustCompile(`^@[\w-]+(/[\w.-]+)?$`)

func initCommand() *cobra.Command {
	options := initOptions{Options: scaffold.Options{Templates: central.Files}}
	cmd := &cobra.Command{
		Use: "init DIR", Short: "Write or upgrade the central repository",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("name the central repository's folder, or . for this one")
			}
			return nil
		},
		Long: "Write the central repository: workflows, actions, check rules and the registry.\n" +
			"Run again, it upgrades its own files and leaves alone those that you have edited.",
		Example: "  rpp init central --registry registry.yaml --owners @acme/platform\n  rpp init . --check",
		PreRunE: func(*cobra.Command, []string) error {
			for _, owner := range options.Owners {
				if !codeOwner.MatchString(owner) {
					return fmt.Errorf("--owners takes @LOGIN or @ORGANISATION/TEAM, not %q", owner)
				}
			}
			return nil
		},
		RunE: asFailure(func(cmd *cobra.Command, args []string) error {
			options.Dir = args[0]
			return runInit(cmd, options)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Registry, "registry", "", "the `path` of a registry to copy in, file or folder (default: the one in DIR, or a starter)")
	flags.StringSliceVar(&options.Owners, "owners", nil, "who goes into a new CODEOWNERS (default @ORGANISATION/platform)")
	flags.BoolVar(&options.check, "check", false, "write nothing, and fail if the files are out of step with the registry or this rpp")
	addFormatFlag(cmd, &options.format)
	return cmd
}

func runInit(cmd *cobra.Command, options initOptions) error {
	plan, found := scaffold.Prepare(options.Options)
	if plan == nil {
		return printInit(cmd, options, nil, found)
	}
	if options.check {
		return printInit(cmd, options, plan.Changes, append(found, plan.OutOfStep()...))
	}
	if err := plan.Write(); err != nil {
		return err
	}
	return printInit(cmd, options, plan.Changes, append(found, plan.Unfinished...))
}

func printInit(cmd *cobra.Command, options initOptions, changes []scaffold.Change, found diag.List) error {
	if options.format == formatJSON {
		err := printJSON(cmd.OutOrStdout(), struct {
			Files       []scaffold.Change `json:"files"`
			Diagnostics diag.List         `json:"diagnostics"`
		}{append([]scaffold.Change{}, changes...), found.Sorted()})
		if err == nil && found.HasErrors() {
			return errReported
		}
		return err
	}
	done := map[scaffold.Action]string{scaffold.Create: "created", scaffold.Update: "updated", scaffold.Remove: "removed"}
	closing := "The files are in step with the registry."
	for _, change := range changes {
		switch {
		case change.Missed:
			fmt.Fprintf(cmd.OutOrStdout(), "skipped %s: it is yours, and rpp has a newer version. To get it, delete the file and run init again.\n", change.Path)
		case change.Action == scaffold.Skip:
			fmt.Fprintf(cmd.OutOrStdout(), "skipped %s: you have changed it\n", change.Path)
		case !options.check:
			fmt.Fprintln(cmd.OutOrStdout(), done[change.Action], change.Path)
			closing = "Review the files, with the owners in CODEOWNERS, and commit them."
		}
	}
	return printDiagnostics(cmd, formatText, found, closing)
}
