package secret

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"golang.org/x/sync/errgroup"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

const (
	readsAtOnce = 8
	// maxValueBytes is the most that Secrets Manager stores. Linux takes twice as much in one variable.
	maxValueBytes = 64 << 10
)

// ForPhase reads a workspace's secrets of one phase, by environment variable. The caller masks the values.
func ForPhase(ctx context.Context, config aws.Config, workspace *registry.Workspace, phase registry.Phase) (map[string]string, error) {
	named := workspace.Secrets.In(phase)
	variables := slices.Sorted(maps.Keys(named))
	values, failures := make([]string, len(variables)), make([]error, len(variables))
	var reads errgroup.Group
	reads.SetLimit(readsAtOnce)
	for i, variable := range variables {
		reads.Go(func() error {
			values[i], failures[i] = readVariable(ctx, config, named[variable])
			return nil
		})
	}
	_ = reads.Wait() // Each read keeps its own error, so that the same one is reported every time.
	env := map[string]string{}
	for i, variable := range variables {
		if failures[i] != nil {
			return nil, diag.Errorf(diag.Place{}, "the %s secret %s of %s cannot be read: %v", phase, variable, workspace.Name, failures[i]).
				WithFix("Check that the secret exists, and that %s may read it. Then try again.", workspace.Roles.In(phase))
		}
		env[variable] = values[i]
	}
	return env, nil
}

func readVariable(ctx context.Context, config aws.Config, name registry.SecretARN) (string, error) {
	value, err := Read(ctx, config, name)
	if err == nil && (strings.ContainsRune(value, 0) || len(value) > maxValueBytes) {
		return "", errors.New("it holds a NUL or is over 64 KiB, so it does not fit in an environment variable")
	}
	return value, err
}
