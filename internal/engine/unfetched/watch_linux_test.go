package unfetched

import (
	"errors"
	"os"
	"testing"
)

func TestWatchWithoutAccessTimes(t *testing.T) {
	dir := t.TempDir()
	if err := errors.Join(os.WriteFile(dir+"/pointer", nil, 0o600), os.Mkdir(dir+"/folder", 0o700), os.WriteFile(dir+"/other", nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	for opened, want := range map[string]string{"pointer": "pointer", "folder": "folder", "other": ""} {
		used, watchErr := watchOpens(dir, []string{"pointer", "folder"})
		file, openErr := os.Open(dir + "/" + opened)
		if err := errors.Join(watchErr, openErr, file.Close()); err != nil {
			t.Fatal(err)
		}
		if got, err := used(); err != nil || got != want {
			t.Errorf("opened %s, got %q, %v", opened, got, err)
		}
	}
}
