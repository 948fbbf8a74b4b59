package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/engine/layout"
	"github.com/rpp-project/rpp/internal/engine/planfile"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/sandbox"
)

// The throw-away states, in Root. The engine can write there.
const (
	localStates = layout.HomeDir + "/states"
	localState  = "terraform.tfstate"
)

// DryRun is a session whose state is a file that goes with its Root. It knows nothing of the registry's backend.
type DryRun struct {
	s *Session
	// proxy replaces the job's proxy once the downloads are over.
	proxy string
}

// DryRunOptions are what a dry run starts from.
type DryRunOptions struct {
	// Endpoint takes every AWS call, and is the proxy for every other.
	Endpoint string
	// Credentials is the text of AWS's shared credentials file.
	Credentials string
	// State is an earlier dry run's, or nil.
	State []byte
}

// OpenDryRun is Open with a local backend.
func OpenDryRun(o Options, dry DryRunOptions) (*DryRun, error) {
	s, err := open(o, (*backend).localBlock)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(s.env, func(name, _ string) bool { return strings.HasPrefix(name, "AWS_ENDPOINT_URL_") })
	s.env["AWS_ENDPOINT_URL"] = dry.Endpoint
	s.SetSecrets(s.placeholders)
	r := &DryRun{s: s, proxy: dry.Endpoint}
	for name, content := range map[string][]byte{layout.HomeDir + "/.aws/credentials": []byte(dry.Credentials), r.stateFile(): dry.State} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(s.paths.InRoot(name)), 0o700), os.WriteFile(s.paths.InRoot(name), content, 0o600)); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func (r *DryRun) stateFile() string {
	return filepath.Join(localStates, r.s.workspace.State.CLIWorkspace, localState)
}

// GetModules is as for a Session. Options.Network does not limit it.
func (r *DryRun) GetModules(ctx context.Context, access GitAccess) error {
	return r.s.GetModules(ctx, access)
}

// Init is the last command that Options.Network does not limit. Given another init's files, it downloads no module.
func (r *DryRun) Init(ctx context.Context, installed *planfile.Artifacts) error {
	s := r.s
	if installed != nil {
		if err := planfile.Unpack(s.paths, *installed); err != nil {
			return fmt.Errorf("restore the plan's files: %w", err)
		}
	}
	if err := s.install(ctx, func(spec *sandbox.Spec) { spec.Network = sandbox.Network{} }, "init", "-input=false", fmt.Sprintf("-get=%t", installed == nil)); err != nil {
		return err
	}
	for name, value := range map[string]string{"HTTP_PROXY": r.proxy, "HTTPS_PROXY": r.proxy, "NO_PROXY": "127.0.0.1"} {
		s.env[name], s.env[strings.ToLower(name)] = value, value
	}
	return s.matchApplyFolder()
}

// Code is as for a Session.
func (r *DryRun) Code() fs.FS { return r.s.Code() }

// Workspace is as for a Session.
func (r *DryRun) Workspace() *registry.Workspace { return r.s.workspace }

// Plan saves a plan for Apply.
func (r *DryRun) Plan(ctx context.Context, mode change.Mode) error { return r.s.PlanAs(ctx, mode) }

// Apply applies the saved plan.
func (r *DryRun) Apply(ctx context.Context) error { return r.s.Apply(ctx, io.Discard) }

// PlanAgain plans again. It gives the plan's JSON, or nil if nothing is left to do.
func (r *DryRun) PlanAgain(ctx context.Context) ([]byte, error) {
	if err := r.s.Plan(ctx); err != nil || !r.s.hasChanges {
		return nil, err
	}
	return r.s.showJSON(ctx)
}

// Destroy removes all that the state holds.
func (r *DryRun) Destroy(ctx context.Context) error {
	if err := r.Plan(ctx, change.Mode{Destroy: true}); err != nil {
		return err
	}
	return r.Apply(ctx)
}

// State gives the state as it is now.
func (r *DryRun) State() ([]byte, error) { return r.s.paths.ReadRegular(r.stateFile()) }
