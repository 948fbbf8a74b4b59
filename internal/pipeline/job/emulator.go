package job

import (
	"context"
	"slices"

	"github.com/rpp-project/rpp/internal/check/dryrun"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/secret"
)

// StartEmulator starts the registry's emulator, if one of the workspaces has a dry run.
func (j *Job) StartEmulator(ctx context.Context, names Names) error {
	own := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !j.IsWorkspace(name) })
	if !startsEmulator(j.Registry(), own) {
		j.Log.Printf("No workspace of this job needs an emulator started.")
		return nil
	}
	emulator, token := j.Registry().Pipeline.Emulator, ""
	if emulator.Token != "" {
		var err error
		if token, err = secret.Read(ctx, j.Entry.Config(), emulator.Token); err != nil {
			return err
		}
		j.Secrets.Add(token)
	}
	return dryrun.Start(ctx, emulator, token)
}

func startsEmulator(reg *registry.Registry, workspaces []string) bool {
	return reg.Pipeline != nil && reg.Pipeline.Emulator != nil && reg.Pipeline.Emulator.Image != "" &&
		slices.ContainsFunc(workspaces, func(name string) bool { return reg.Find(name).Checks.DryRun != registry.Off })
}
