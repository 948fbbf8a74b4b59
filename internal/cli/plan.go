package cli

import (
	"errors"
	"fmt"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/rpp-project/rpp/internal/byhand"
)

func planCommand() *cobra.Command {
	var options checkOptions
	cmd := &cobra.Command{
		Use:   "plan WORKSPACE",
		Short: "Check and plan the working tree as the pipeline would, with your own credentials",
		Long: "Check and plan the working tree as the pipeline would, with your own AWS credentials.\n" +
			"It takes no lock, writes no state, and leaves the checkout as it is. The plan is not saved.",
		Example: "  AWS_PROFILE=storage-read rpp plan storage-prod --registry ../rpp/registry.yaml",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("name one workspace to plan")
			}
			return nil
		},
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			if len(args) > 0 {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return completeWorkspaces(cmd, args, typed)
		},
		RunE: asFailure(func(cmd *cobra.Command, args []string) error {
			options.workspaces = args
			return options.planByHand(cmd)
		}),
	}
	options.addCheckoutFlags(cmd)
	return cmd
}

func (o checkOptions) planByHand(cmd *cobra.Command) error {
	// A closed terminal or pipe must not leave the saved plan behind either.
	ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	at, problems := o.open(cmd)
	if problems.HasErrors() {
		return printDiagnostics(cmd, o.format, problems, "")
	}
	result := byhand.Plan(ctx, byhand.Request{
		Registry: at.registry, Rules: at.rules, Workspace: at.workspaces[0], Code: at.tree, Progress: cmd.ErrOrStderr(),
	})
	var err error
	if o.format == formatJSON {
		err = printJSON(cmd.OutOrStdout(), result)
	} else {
		_, err = fmt.Fprint(cmd.OutOrStdout(), result)
	}
	if err == nil && result.Diagnostics.HasErrors() {
		return errReported
	}
	return err
}

// applyCommand exists only to explain why there is no apply by hand.
func applyCommand() *cobra.Command {
	const how = "there is no apply by hand: a change needs two people, and only the pipeline holds the apply role.\n" +
		"  Open a pull request. Once an owner has approved its plan, an owner comments `rpp apply` on it"
	return &cobra.Command{
		Use: "apply", Hidden: true, Long: "T" + how[1:] + ".",
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		RunE:               func(*cobra.Command, []string) error { return errors.New(how) },
	}
}
