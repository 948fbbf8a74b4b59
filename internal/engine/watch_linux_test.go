package engine

import (
	"os"
	"testing"
)

func TestWatchWithoutAccessTimes(t *testing.T) {
	dir := t.TempDir()
	writeFiles(dir, commit{"pointer": "", "folder/file": "", "other": ""})
	for opened, want := range map[string]string{"pointer": "pointer", "folder": "folder", "other": ""} {
		used := must(watchOpens(dir, []string{"pointer", "folder"}))
		check(must(os.Open(dir + "/" + opened)).Close())
		if got := must(used()); got != want {
			t.Errorf("opened %s, got %q", opened, got)
		}
	}
}
