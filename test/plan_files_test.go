package e2e

import (
	"os"
	"testing"

	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/testenv"
)

func TestTheFilesThatAPlanSeesAndMakes(t *testing.T) {
	t.Parallel()
	const file = "testdata/plan-files.txtar"
	text, err := os.ReadFile(file)
	check(t, err)
	play(t, overBase(t, file, string(text)), lab.Options{Providers: testenv.Installed(t, "plugins")})
}
