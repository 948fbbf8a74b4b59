package scaffold

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/central"
)

func TestOwnersAreNeverDroppedInSilence(t *testing.T) {
	for name, c := range map[string]struct {
		files []string
		warns bool
	}{
		"starter":      {nil, false},
		"new file":     {[]string{"registry.yaml", given}, false},
		"named":        {[]string{"registry.yaml", given, "CODEOWNERS", "* @Acme/Infra\r\n"}, false},
		"someone else": {[]string{"registry.yaml", given, codeOwners, "* @acme/infra-readers\n"}, true},
	} {
		_, found := Prepare(Options{Dir: put(t, t.TempDir(), c.files...), Owners: []string{"@acme/infra"}, Templates: central.Files})
		if strings.Contains(fmt.Sprint(found), "--owners was not used") != c.warns {
			t.Errorf("%s: %v", name, found)
		}
	}
}

func TestCheckingAnotherFolderSaysSoOnce(t *testing.T) {
	found := prepare(t, Options{Dir: t.TempDir()}).OutOfStep()
	if len(found) != 1 || !found.HasErrors() || !strings.Contains(fmt.Sprint(found), "not a central repository") {
		t.Error(found)
	}
}
