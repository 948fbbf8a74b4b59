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

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/hashicorp/terraform-exec/tfexec"
	"github.com/zclconf/go-cty/cty"

	"github.com/rpp-project/rpp/internal/sandbox"
)

// The throw-away states, in Root. The engine can write there.
const (
	localStates = homeDir + "/states"
	localState  = "terraform.tfstate"
)

// Rehearsal is a session whose state is a file that goes with its Root. It knows nothing of the registry's backend.
type Rehearsal struct {
	s *Session
	// proxy replaces the job's proxy once the downloads are over.
	proxy string
}

// Stage is what a rehearsal starts from.
type Stage struct {
	// Endpoint takes every AWS call, and is the proxy for every other.
	Endpoint string
	// Credentials is the text of AWS's shared credentials file.
	Credentials string
	// State is an earlier rehearsal's, or nil.
	State []byte
}

// OpenRehearsal is Open with a local backend.
func OpenRehearsal(o Options, stage Stage) (*Rehearsal, error) {
	s, err := open(o, (*Session).localBackend)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(s.env, func(name, _ string) bool { return strings.HasPrefix(name, "AWS_ENDPOINT_URL_") })
	s.env["AWS_ENDPOINT_URL"] = stage.Endpoint
	s.SetSecrets(s.placeholders)
	r := &Rehearsal{s: s, proxy: stage.Endpoint}
	for name, content := range map[string][]byte{homeDir + "/.aws/credentials": []byte(stage.Credentials), r.stateFile(): stage.State} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(s.inRoot(name)), 0o700), os.WriteFile(s.inRoot(name), content, 0o600)); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func (s *Session) localBackend() ([]byte, error) {
	file := hclwrite.NewEmptyFile()
	backend := file.Body().AppendNewBlock("terraform", nil).Body().AppendNewBlock("backend", []string{"local"}).Body()
	backend.SetAttributeValue("path", cty.StringVal(s.inRoot(filepath.Join(localStates, localState))))
	backend.SetAttributeValue("workspace_dir", cty.StringVal(s.inRoot(localStates)))
	return file.Bytes(), nil
}

func (r *Rehearsal) stateFile() string {
	return filepath.Join(localStates, r.s.workspace.State.CLIWorkspace, localState)
}

// GetModules is as for a Session. Options.Network does not limit it.
func (r *Rehearsal) GetModules(ctx context.Context, access GitAccess) error {
	return r.s.GetModules(ctx, access)
}

// Init is the last command that Options.Network does not limit. Given another init's files, it downloads no module.
func (r *Rehearsal) Init(ctx context.Context, made *Files) error {
	s := r.s
	if made != nil {
		if err := s.unpack(*made); err != nil {
			return fmt.Errorf("restore the plan's files: %w", err)
		}
	}
	spec, err := s.confinement("init")
	if err != nil {
		return err
	}
	spec.Network = sandbox.Network{}
	for name, value := range map[string]string{"HTTP_PROXY": r.proxy, "HTTPS_PROXY": r.proxy, "NO_PROXY": "127.0.0.1"} {
		s.env[name], s.env[strings.ToLower(name)] = value, value
	}
	if err := s.install(ctx, spec, "init", "-input=false", fmt.Sprintf("-get=%t", made == nil)); err != nil {
		return err
	}
	return s.matchApplyFolder()
}

// Code is as for a Session.
func (r *Rehearsal) Code() fs.FS { return r.s.Code() }

// Plan saves a plan for Apply.
func (r *Rehearsal) Plan(ctx context.Context) error { return r.s.Plan(ctx) }

// Apply applies the saved plan.
func (r *Rehearsal) Apply(ctx context.Context) error { return r.s.Apply(ctx, io.Discard) }

// Remaining plans again. It gives the plan's JSON, or nil if nothing is left to do.
func (r *Rehearsal) Remaining(ctx context.Context) ([]byte, error) {
	if err := r.s.Plan(ctx); err != nil || !r.s.hasChanges {
		return nil, err
	}
	return r.s.showJSON(ctx)
}

// Destroy removes all that the state holds.
func (r *Rehearsal) Destroy(ctx context.Context) error {
	if err := r.s.plan(ctx, tfexec.Destroy(true)); err != nil {
		return err
	}
	return r.Apply(ctx)
}

// State gives the state as it is now.
func (r *Rehearsal) State() ([]byte, error) { return r.s.readRegular(r.stateFile()) }
