// Package semgrep scans a workspace's code with the central rules, through the real semgrep or opengrep.
package semgrep

import (
	"context"
	"errors"
	"io/fs"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

// Scan gives the findings in a workspace's code. An error means that the scan could not run.
func Scan(ctx context.Context, code fs.FS, ws *registry.Workspace, rules registry.Rules) (diag.List, error) {
	return nil, errors.New("the Semgrep check is not written yet")
}
