package cli

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rpp-project/rpp/internal/pipeline"
	"github.com/rpp-project/rpp/internal/pipeline/job"
	"github.com/rpp-project/rpp/internal/role"
)

func jobCommand() *cobra.Command {
	return group("job", "Run one job of the central workflows",
		wholeRunJob("route", "Decide which workspaces the run plans or applies", readingAllCode(pipeline.Route)),
		workspaceJob("emulator", "Start the emulator that a dry run needs", pipeline.StartEmulator),
		workspaceJob("plan", "Plan workspaces at the pull request's head, or at the default branch for drift",
			func(ctx context.Context, env *job.Env, names job.Names) error {
				return pipeline.FlowOf(env).Plan(ctx, names)
			}),
		workspaceJob("apply", "Carry out the command that started the run",
			func(ctx context.Context, env *job.Env, names job.Names) error {
				return pipeline.FlowOf(env).Apply(ctx, names)
			}),
		wholeRunJob("report", "Write the comment, the reply and the statuses, or the drift issues",
			readingAllCode(func(ctx context.Context, env *job.Env) error { return pipeline.FlowOf(env).Report(ctx) })),
		&cobra.Command{
			Use: "credentials", Short: "Give the backend the session of state.roles. The engine runs this", Args: cobra.NoArgs, Hidden: true,
			RunE: asFailure(func(cmd *cobra.Command, _ []string) error {
				return role.PrintBackendCredentials(cmd.Context(), os.Getenv, cmd.OutOrStdout())
			}),
		},
	)
}

func readingAllCode(run func(context.Context, *job.Env) error) func(context.Context, *job.Env) error {
	return func(ctx context.Context, env *job.Env) error {
		defer collectRarely()()
		return run(ctx, env)
	}
}

func wholeRunJob(use, short string, run func(context.Context, *job.Env) error) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: cobra.NoArgs,
		RunE: asFailure(func(cmd *cobra.Command, _ []string) error {
			env, err := job.Start(os.Getenv, cmd.OutOrStdout())
			if err != nil {
				return err
			}
			if env.Finish(run(cmd.Context(), env)) != nil {
				return errReported
			}
			return nil
		}),
	}
}

func workspaceJob(use, short string, run func(context.Context, *job.Env, job.Names) error) *cobra.Command {
	var workspaces string
	cmd := wholeRunJob(use, short, func(ctx context.Context, env *job.Env) error {
		return run(ctx, env, strings.Fields(workspaces))
	})
	cmd.Flags().StringVar(&workspaces, "workspaces", "", "the workspaces' names, with spaces between them")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if strings.TrimSpace(workspaces) == "" {
			return errors.New("--workspaces needs at least one name")
		}
		return nil
	}
	return cmd
}
