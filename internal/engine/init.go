package engine

import (
	"context"

	"github.com/hashicorp/terraform-exec/tfexec"

	"github.com/rpp-project/rpp/internal/sandbox"
)

// Init downloads the modules and providers, and opens the registry's backend.
func (s *Session) Init(ctx context.Context) error {
	if err := s.NoteExport(); err != nil {
		return err
	}
	return s.run(ctx, "init", func(tf *tfexec.Terraform) error { return tf.Init(ctx) })
}

// initForApply installs the providers of a restored plan, and opens no backend.
func (s *Session) initForApply(ctx context.Context) error {
	spec, err := s.confinement("init")
	if err != nil {
		return err
	}
	spec.Network = sandbox.Network{}
	// Without -upgrade, init takes only the versions and checksums of the lock file.
	return s.runDirectAs(ctx, spec, sandbox.Call{Args: []string{"init", "-no-color", "-input=false", "-backend=false", "-get=false"}})
}
