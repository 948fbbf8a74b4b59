package cli

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rpp-project/rpp/internal/pipeline"
)

func jobCommand() *cobra.Command {
	return group("job", "Run one job of the central workflows",
		wholeRunJob("route", "Decide which workspaces the run plans or applies", (*pipeline.Job).Route),
		workspaceJob("emulator", "Start the emulator that a dry run needs", (*pipeline.Job).StartEmulator),
		workspaceJob("plan", "Plan workspaces at the pull request's head, or at the default branch for drift", (*pipeline.Job).Plan),
		workspaceJob("apply", "Carry out the command that started the run", (*pipeline.Job).Apply),
		wholeRunJob("report", "Write the comment, the reply and the statuses, or the drift issues", (*pipeline.Job).Report),
	)
}

func wholeRunJob(use, short string, run func(*pipeline.Job, context.Context) error) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: cobra.NoArgs,
		RunE: work(func(cmd *cobra.Command, _ []string) error {
			job, err := pipeline.NewJob(os.Getenv, cmd.OutOrStdout())
			if err != nil {
				return err
			}
			if job.Finish(run(job, cmd.Context())) != nil {
				return errReported
			}
			return nil
		}),
	}
}

func workspaceJob(use, short string, run func(*pipeline.Job, context.Context, []string) error) *cobra.Command {
	var workspaces string
	cmd := wholeRunJob(use, short, func(job *pipeline.Job, ctx context.Context) error {
		return run(job, ctx, strings.Fields(workspaces))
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
