package lab

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
)

// asAdmin runs rpp with a registry and an administrator's access.
func (l *Lab) asAdmin(ctx context.Context, source string, args ...string) (string, error) {
	admin, dir := l.AWS.Admin(), l.path("registries")
	cmd := exec.CommandContext(ctx, l.options.RPP, slices.Concat(args, []string{"--registry", source})...)
	cmd.Dir = dir
	cmd.Env = append(l.loopback(dir), "AWS_REGION="+Region,
		"AWS_ACCESS_KEY_ID="+admin.AccessKeyID, "AWS_SECRET_ACCESS_KEY="+admin.SecretAccessKey)
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// run takes exit status 1 for an answer, as it does from a job. Wrong usage ends the scenario.
func (l *Lab) run(ctx context.Context, a arguments) error {
	output, err := l.asAdmin(ctx, l.registrySource, a["ARGUMENT"]...)
	l.output = &output
	var exit *exec.ExitError
	if err == nil || errors.As(err, &exit) && exit.ExitCode() == 1 {
		return nil
	}
	return fmt.Errorf("rpp %s: %w\n%s", a.word("ARGUMENT"), err, output)
}

// Output is what the last `run` printed.
func (l *Lab) Output() (string, error) {
	if l.output == nil {
		return "", errors.New("no `run` step came before this")
	}
	return *l.output, nil
}

func (l *Lab) expectOutput(a arguments) (bool, string, error) {
	output, err := l.Output()
	if line, found := lineWith(output, a.word("TEXT")); found {
		return true, "it printed " + line, err
	}
	return false, fmt.Sprintf("it printed %.800q", output), err
}
