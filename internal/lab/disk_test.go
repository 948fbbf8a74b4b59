package lab_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/rpp-project/rpp/internal/lab"
)

// codeOnDisk gives the path of a scenario that has the folders code and empty beside its own.
func codeOnDisk(t *testing.T) (scenario, code string) {
	t.Helper()
	dir := t.TempDir()
	code = filepath.Join(dir, "code")
	for _, name := range []string{"main.tf", "backend.tf", ".terraform.lock.hcl", ".git/HEAD", "lib/.git", "lib/.terraform/cache"} {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(code, name)), 0o750))
		check(t, os.WriteFile(filepath.Join(code, name), []byte("disk\r\n"), 0o600))
	}
	check(t, os.Symlink("../empty", filepath.Join(code, "link")))
	check(t, os.Mkdir(filepath.Join(dir, "empty"), 0o750))
	return filepath.Join(dir, "scenarios", "s.txtar"), code
}

func TestAFolderOnDiskLiesUnderTheScenariosFiles(t *testing.T) {
	name, code := codeOnDisk(t)
	scenario, problems := lab.Parse(name, []byte("open dev new\n-- new/app/backend.tf --\nown\n-- new/app/ <- ../code --\n\n-- repo <- "+code+" --\n"))
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	for folder, want := range map[string]string{
		"new":  "app/.terraform.lock.hcl=disk\r\n app/link=../empty app/main.tf=disk\r\n app/backend.tf=own\n",
		"repo": ".terraform.lock.hcl=disk\r\n backend.tf=disk\r\n link=../empty main.tf=disk\r\n",
	} {
		var got []string
		for _, file := range scenario.Files.Folder(folder) {
			got = append(got, fmt.Sprintf("%s=%s%s", file.Path, file.Data, file.Link))
		}
		equal(t, folder, strings.Join(got, " "), want)
	}
}

func TestAFolderOnDiskThatCannotBeTaken(t *testing.T) {
	name, code := codeOnDisk(t)
	check(t, syscall.Mkfifo(filepath.Join(code, "pipe"), 0o600))
	for text, want := range map[string]string{
		"-- new <- ../absent --":         "absent: no such file",
		"-- new <- ../empty --":          "empty has no files",
		"-- new <- ../code/main.tf --":   "not a directory",
		"-- new <- ../code --":           "pipe is neither a file nor a link",
		"-- new <- ../code --\nlocals {": "belongs to no file",
		"-- ../new <- ../code --":        "not a plain relative path",
	} {
		_, problems := lab.Parse(name, []byte("hold\n"+text+"\n"))
		if got := problems.String(); !strings.Contains(got, "s.txtar:2:") || !strings.Contains(got, want) {
			t.Errorf("%s: want %q at line 2, got:\n%s", text, want, got)
		}
	}
}
