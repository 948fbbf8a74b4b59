package main

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/testenv/moto"
)

//go:embed testdata/aws.txtar
var awsScenario []byte

// awsPlan is what both sides must find.
const awsPlan = "Plan: 2 to add, 0 to change, 0 to destroy."

// planAgainstBare compares a whole plan job with the commands of a hand-written workflow.
func (b *bench) planAgainstBare(ctx context.Context) error {
	commands := []string{"fmt -check", "init -input=false", "plan -input=false -lock=false -out=plan", "show -no-color plan", "show -json plan"}
	return b.planAgainst(ctx, awsScenario, bareWorkflow{program: "terraform", commands: commands}, 0.85)
}

// asUnit makes the scenario's root a unit. Terragrunt's first command runs init by itself.
const asUnit = `-- repo/app/terragrunt.hcl --
terraform_binary = "terraform"

generate "tags" {
  path      = "tags.tf"
  if_exists = "overwrite_terragrunt"
  contents  = "variable \"team\" {}"
}

inputs = { team = "app" }
`

func (b *bench) planAgainstTerragrunt(ctx context.Context) error {
	scenario := strings.Replace(string(awsScenario), "    dir: app\n", "    dir: app\n    terragrunt: true\n", 1) + asUnit
	commands := []string{"plan -no-color -input=false -lock=false -out=plan", "show -no-color plan", "show -json plan"}
	return b.planAgainst(ctx, []byte(scenario), bareWorkflow{program: "terragrunt", commands: commands}, 1)
}

func (b *bench) planAgainst(ctx context.Context, text []byte, bare bareWorkflow, limit float64) error {
	providers := filepath.Join(os.Getenv("RPP_TOOLS"), "plugins")
	if _, err := os.Stat(providers); err != nil {
		return fmt.Errorf("the AWS provider is missing, and `make tools` installs it: %w", err)
	}
	scenario, problems := lab.Parse("aws.txtar", text)
	if len(problems) > 0 {
		return errors.New(problems.String())
	}
	dir, err := os.MkdirTemp("", "rpp-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // A leftover folder spoils no figure.
	emulator, stopMoto, err := moto.Start(ctx, moto.Program, dir)
	if err != nil {
		return err
	}
	defer stopMoto()
	l, err := lab.Start(ctx, scenario.Files, lab.Options{RPP: b.rpp, Providers: providers, Upstream: emulator, Env: moto.Proxy(emulator)})
	if err != nil {
		return err
	}
	defer l.Close() //nolint:errcheck // As above.
	for _, line := range scenario.Lines {
		if err := play(ctx, l, line.Text); err != nil {
			return err
		}
	}

	config, admin := filepath.Join(dir, "terraformrc"), l.AWS.Admin()
	if err := os.WriteFile(config, fmt.Appendf(nil, "provider_installation {\n  filesystem_mirror {\n    path = %q\n  }\n}\n", providers), 0o600); err != nil {
		return err
	}
	bare.dir = filepath.Join(dir, "app")
	bare.code = slices.Concat(scenario.Files.Folder("repo/app"), scenario.Files.Folder("network/app"), scenario.Files.Folder("storage/app"))
	bare.env = append(moto.Proxy(emulator), "PATH="+os.Getenv("PATH"), "HOME="+dir, "TF_CLI_CONFIG_FILE="+config,
		"TF_IN_AUTOMATION=1", "CHECKPOINT_DISABLE=1", "AWS_EC2_METADATA_DISABLED=true", "AWS_ENDPOINT_URL="+l.AWS.URL(),
		"AWS_ACCESS_KEY_ID="+admin.AccessKeyID, "AWS_SECRET_ACCESS_KEY="+admin.SecretAccessKey)
	results, err := inTurn(5, func() (sample, error) { return bare.run(ctx) }, func() (sample, error) { return planJob(ctx, l) })
	if err != nil {
		return err
	}
	fmt.Printf("A plan job with the AWS provider: %.2f s; the bare commands of %s %.2f s\n", results[1].wall.Seconds(), bare.program, results[0].wall.Seconds())
	b.figure("against the bare commands", results[1].wall.Seconds()/results[0].wall.Seconds(), limit, "times")
	return nil
}

func planJob(ctx context.Context, l *lab.Lab) (sample, error) {
	began := time.Now()
	if err := play(ctx, l, "call plan 2 app"); err != nil {
		return sample{}, err
	}
	taken := sample{wall: time.Since(began)}
	if job := l.LastStep().Jobs[0]; job.Exit != 0 || !strings.Contains(job.Log, awsPlan) {
		return taken, fmt.Errorf("the plan job did not make the plan:\n%s", job.Log)
	}
	return taken, nil
}

type bareWorkflow struct {
	program  string
	commands []string
	dir      string
	code     lab.Files
	env      []string
}

// run times only the commands. The checkout and the credentials, which a plan job gets for itself, are free.
func (w bareWorkflow) run(ctx context.Context) (total sample, err error) {
	if err := errors.Join(os.RemoveAll(w.dir), os.Mkdir(w.dir, 0o700)); err != nil {
		return total, err
	}
	for _, file := range w.code {
		if err := os.WriteFile(filepath.Join(w.dir, file.Path), file.Data, 0o600); err != nil {
			return total, err
		}
	}
	var out bytes.Buffer
	for _, line := range w.commands {
		cmd := command(ctx, w.dir, w.program, strings.Fields(line)...)
		cmd.Env, cmd.Stdout = w.env, &out
		taken, err := measure(cmd)
		if err != nil {
			return total, err
		}
		total.wall += taken.wall
	}
	if !strings.Contains(out.String(), awsPlan) {
		return total, fmt.Errorf("the bare commands did not make the plan:\n%s", &out)
	}
	return total, nil
}
