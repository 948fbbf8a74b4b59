package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/rpp-project/rpp/internal/engine/layout"
	"github.com/rpp-project/rpp/internal/sandbox"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// Init downloads the modules and providers, and opens the registry's backend.
func (s *Session) Init(ctx context.Context) error {
	if err := s.SnapshotFiles(); err != nil {
		return err
	}
	if err := s.install(ctx, func(*sandbox.Spec) {}, "init", "-input=false"); err != nil {
		return err
	}
	return s.matchApplyFolder()
}

// install runs init or get, with the values that can choose a module, and without the workspace's tests.
func (s *Session) install(ctx context.Context, adjust func(*sandbox.Spec), command string, options ...string) error {
	varFiles, err := s.prepareEarlyVariables()
	if err != nil {
		return err
	}
	return s.withoutTests(func() error {
		args := slices.Concat([]string{command, "-no-color"}, options, varFiles)
		return s.savingWarnings(ctx, command, func(stdout io.Writer) error {
			return s.run(ctx, command, func(spec sandbox.Spec, stderr io.Writer) error {
				adjust(&spec)
				return spec.Run(ctx, sandbox.Call{Dir: s.paths.OnDisk("."), Args: args, Stdout: stdout, Stderr: stderr})
			})
		})
	})
}

// initForApply installs the providers of a restored plan's lock file, and opens no backend. It runs in a folder that
// names only those. Among the code, init would read variables and tests, and would drop from the lock file a provider
// that only the state needs.
func (s *Session) initForApply(ctx context.Context) error {
	if _, err := s.prepareEarlyVariables(); err != nil {
		return err
	}
	locks, err := s.providerLocks()
	if err != nil || locks == nil {
		return err
	}
	required, err := requiredProviders(s.paths.InRepo(layout.LockFile), locks)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp(s.paths.InRoot(layout.TempDir), "providers-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // It lies in the run's folder, which is removed whole.
	if err := errors.Join(os.WriteFile(dir+"/providers.tf", required, 0o600), os.WriteFile(dir+"/"+layout.LockFile, locks, 0o600)); err != nil {
		return err
	}
	return s.run(ctx, "init", func(spec sandbox.Spec, stderr io.Writer) error {
		spec.Network, spec.Env["TF_DATA_DIR"] = sandbox.Network{}, s.paths.OnDisk(layout.DataDir)
		// Without -upgrade, init takes only the versions and checksums of the lock file.
		return spec.Run(ctx, sandbox.Call{Dir: dir, Args: []string{"init", "-no-color", "-input=false", "-backend=false", "-get=false"}, Stderr: stderr})
	})
}

// requiredProviders writes code that needs each provider of a lock file.
func requiredProviders(name string, locks []byte) ([]byte, error) {
	locked, problems := tfcode.ParseFile(name, locks)
	if problems.HasErrors() {
		return nil, problems[0]
	}
	file := hclwrite.NewEmptyFile()
	required := file.Body().AppendNewBlock("terraform", nil).Body().AppendNewBlock("required_providers", nil).Body()
	for i, provider := range locked.Blocks.OfType("provider") {
		entry := map[string]cty.Value{"source": cty.StringVal(provider.Labels[0])}
		// A pre-release is installed only if the code names it.
		if version, _ := tfcode.Attribute(provider.Body, "version"); version != nil {
			if value, known := tfcode.Literal(version.Expr); known {
				entry["version"] = value
			}
		}
		required.SetAttributeValue(fmt.Sprintf("p%d", i), cty.ObjectVal(entry))
	}
	return file.Bytes(), nil
}
