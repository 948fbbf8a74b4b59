package e2e

import (
	_ "embed"
	"testing"

	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/testenv"
)

//go:embed testdata/plan-identity.txtar
var planIdentity string

func TestAPlanMayNotKeepItsOwnIdentity(t *testing.T) {
	t.Parallel()
	start(t, planIdentity, lab.Options{Providers: testenv.Installed(t, "plugins")})
}
