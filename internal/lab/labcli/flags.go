package labcli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/testenv/moto"
)

// labFlags are the flags of each command that starts a lab.
type labFlags struct {
	providers string
	emulator  emulator
}

func (f *labFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.providers, "providers", "", "a provider mirror `folder`; the lab downloads no provider")
	cmd.Flags().Var(&f.emulator, "emulator", "start this emulator, moto, and send the providers' calls to it")
}

func (f labFlags) options() (options lab.Options, err error) {
	if options.Providers = f.providers; f.providers != "" {
		if _, err := os.ReadDir(f.providers); err != nil {
			return options, fmt.Errorf("--providers: %w", err)
		}
	}
	if f.emulator != "" {
		if options.Moto, err = exec.LookPath(moto.Program); err != nil {
			return options, diag.Errorf(diag.Place{}, "--emulator moto needs %s, which is not on PATH", moto.Program).
				WithFix("install it with `pipx install 'moto[server]'`.")
		}
	}
	return options, nil
}

// emulator is the value of --emulator.
type emulator string

func (e *emulator) String() string { return string(*e) }

func (*emulator) Type() string { return "name" }

func (e *emulator) Set(name string) error {
	if !strings.EqualFold(name, "moto") {
		return errors.New("the lab can start only moto")
	}
	*e = emulator(name)
	return nil
}
