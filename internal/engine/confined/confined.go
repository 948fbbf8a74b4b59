// Package confined starts the engine through tfexec with every process in the sandbox.
package confined

import (
	"errors"

	"github.com/hashicorp/terraform-exec/tfexec"

	"github.com/rpp-project/rpp/internal/sandbox"
)

// Run gives do a runner whose every process is in the sandbox. A runner has only one pair of output streams.
func Run(spec sandbox.Spec, dir string, do func(*tfexec.Terraform) error) error {
	supervisor, env, err := spec.Supervisor()
	if err != nil {
		return err
	}
	tf, err := tfexec.NewTerraform(dir, supervisor)
	if err != nil {
		return err
	}
	// Without a delay, a cancelled engine is interrupted once and never killed. Apply sets its own.
	if err := errors.Join(tf.SetEnv(env), tf.SetWaitDelay(0)); err != nil {
		return err
	}
	// tfexec takes some failures for answers, so this does not depend on its error.
	return errors.Join(do(tf), sandbox.EndOrphans())
}
