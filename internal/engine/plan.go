package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/hashicorp/terraform-exec/tfexec"
	"golang.org/x/sync/errgroup"
)

const planFile = "saved.tfplan"

// Shown is a saved plan, for people and for rpp. Both forms may hold secrets.
type Shown struct {
	Text string
	JSON []byte
}

func (s *Session) planPath() string { return filepath.Join(s.root, planFile) }

// Init downloads the modules and providers, and opens the registry's backend.
func (s *Session) Init(ctx context.Context) error {
	if err := s.noteExport(); err != nil {
		return err
	}
	return s.run(ctx, "init", func(tf *tfexec.Terraform) error { return tf.Init(ctx) })
}

// Plan saves a plan outside the code folder. It takes no lock, since a plan may write nothing.
func (s *Session) Plan(ctx context.Context) error {
	options := []tfexec.PlanOption{tfexec.Lock(false), tfexec.Out(s.planPath())}
	for _, name := range s.workspace.VarFiles {
		options = append(options, tfexec.VarFile(name))
	}
	if len(s.workspace.Vars) > 0 {
		vars, err := json.Marshal(s.workspace.Vars)
		if err != nil {
			return fmt.Errorf("the registry's vars: %w", err)
		}
		name := filepath.Join(s.root, "registry.tfvars.json")
		if err := os.WriteFile(name, vars, 0o600); err != nil {
			return err
		}
		// The last file wins, so no file of the commit can replace the registry's values.
		options = append(options, tfexec.VarFile(name))
	}
	return s.run(ctx, "plan", func(tf *tfexec.Terraform) error {
		_, err := tf.Plan(ctx, options...)
		return err
	})
}

// SavedPlan gives the plan file. It holds secrets in the clear.
func (s *Session) SavedPlan() ([]byte, error) { return s.readRegular(planFile) }

// Show derives the text and the JSON from the plan file, side by side: each loads every provider's schema.
func (s *Session) Show(ctx context.Context) (Shown, error) {
	var shown Shown
	var both errgroup.Group
	both.Go(func() error {
		return s.run(ctx, "show", func(tf *tfexec.Terraform) (err error) {
			shown.Text, err = tf.ShowPlanFileRaw(ctx, s.planPath())
			return err
		})
	})
	both.Go(func() (err error) {
		shown.JSON, err = s.showJSON(ctx)
		return err
	})
	if err := both.Wait(); err != nil {
		return Shown{}, err
	}
	return shown, nil
}

// showJSON goes round tfexec, which would start one more process and decode the whole plan into memory.
func (s *Session) showJSON(ctx context.Context) ([]byte, error) {
	cmd := exec.CommandContext(ctx, s.binary.Path, "show", "-json", "-no-color", s.planPath())
	cmd.Dir = s.onDisk(".")
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	for name, value := range s.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, failure(ctx, "show", stderr.String(), err)
	}
	return out, nil
}
