package selftest

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/central"
)

func TestItLooksAtThePathsThatSetupCloses(t *testing.T) {
	action, err := fs.ReadFile(central.Files, "actions/setup/action.yml")
	if loop := "for path in " + strings.Join(closedBySetup, " ") + ";"; err != nil || !strings.Contains(strings.ReplaceAll(string(action), `"`, ""), loop) {
		t.Errorf("the set-up action has no %q: %v", loop, err)
	}
}

func TestAnOpenSocketFails(t *testing.T) {
	socket := filepath.Join(t.TempDir(), "engine.sock")
	own := func() []string { return waysOut("unix://" + socket)[len(closedBySetup):] }
	if _, err := socketsClosed(own()); err != nil {
		t.Errorf("with no socket: %v", err)
	}
	if err := os.WriteFile(socket, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := socketsClosed(own()); err == nil || !strings.Contains(err.Error(), socket) {
		t.Errorf("with a socket that the job may write to: %v", err)
	}
}
