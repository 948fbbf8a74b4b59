//go:build slow

package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Two clones in different folders give one archive, and the demo runs from it.
func TestReleaseArchive(t *testing.T) {
	t.Parallel()
	var sums []string
	var out string
	for range 2 {
		out = t.TempDir()
		sums = append(sums, outputOf(t, clone(t), "go", "run", "./scripts/dist", "-out", out, "-targets", runtime.GOOS+"/"+runtime.GOARCH))
	}
	if sums[0] != sums[1] {
		t.Errorf("the archives differ:\n%s%s", sums[0], sums[1])
	}
	outputOf(t, out, "shasum", "-a", "256", "-c", "SHA256SUMS")
	archives, err := filepath.Glob(filepath.Join(out, "*.tar.gz"))
	check(t, err)
	outputOf(t, out, "tar", "-xzf", archives[0])
	expectDemo(t, out)
}

func TestInstallFromAClone(t *testing.T) {
	t.Parallel()
	source, prefix := clone(t), t.TempDir()
	outputOf(t, source, "make", "install", "PREFIX="+prefix)
	check(t, os.RemoveAll(source))
	expectDemo(t, filepath.Join(prefix, "bin"))
}

func clone(t *testing.T) string {
	checkout, err := filepath.Abs("..")
	check(t, err)
	dir := t.TempDir()
	outputOf(t, dir, "git", "clone", "--quiet", "file://"+checkout, ".")
	return dir
}

func expectDemo(t *testing.T, bin string) {
	contains(t, "the demo", outputOf(t, t.TempDir(), filepath.Join(bin, "rpp-lab"), "demo"), "Every expectation held")
}
