package planfile

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/rpp-project/rpp/internal/engine/layout"
)

func TestWhatIsPacked(t *testing.T) {
	made := func(modules string) Artifacts {
		s := exported(t)
		writeFiles(s.OnDisk("."), commit{
			layout.LockFile: "new", "data.txt": "one", "a.zip": "zip", ".terraform/providers/p": "", ".terraform/terraform.tfstate": "",
			".terraform/modules/m/main.tf": "", ".terraform/modules/m/.git/HEAD": "", ".terraform/modules/modules.json": `{"Modules":[` + modules + `]}`,
		})
		check(os.Symlink("../cli.tfrc", s.OnDisk("link")))
		return must(s.Pack(nil))
	}
	files := made(`{"Key":"a"},{"Key":"b"}`)
	if made(`{"Key":"b"},{"Key":"a"}`).Hash != files.Hash || made(`{"Key":"a"}`).Hash == files.Hash {
		t.Error("the hash must follow the modules, and not their order")
	}
	var names []string
	check(eachEntry(files.Archive, func(h *tar.Header, _ io.Reader) error {
		names = append(names, h.Name)
		return nil
	}))
	want := ".terraform/modules .terraform/modules/m .terraform/modules/m/main.tf .terraform/modules/modules.json .terraform.lock.hcl a.zip link"
	if !slices.Equal(names, strings.Fields(want)) {
		t.Errorf("got %q", names)
	}
	fresh := exported(t)
	check(Unpack(fresh.Paths, files))
	if must(os.Readlink(fresh.OnDisk("link"))) != "../cli.tfrc" || string(must(os.ReadFile(fresh.OnDisk(layout.LockFile)))) != "new" {
		t.Error("the link or the lock file did not arrive")
	}
}

func TestPackRefuses(t *testing.T) {
	for want, do := range map[string]func(dir string){
		"changed or removed":  func(dir string) { writeFiles(dir, commit{"data.txt": "two"}) },
		"this committed file": func(dir string) { check(os.Remove(dir + "/data.txt")) },
		"configuration file":  func(dir string) { writeFiles(dir, commit{"new.tf.json": ""}) },
		"pipe, socket":        func(dir string) { check(syscall.Mkfifo(dir+"/pipe", 0o600)) },
		"exceed 1 GiB": func(dir string) {
			writeFiles(dir, commit{"big": ""})
			check(os.Truncate(dir+"/big", layout.MaxBytes+1))
		},
	} {
		s := exported(t)
		do(s.OnDisk("."))
		_, err := s.Pack(nil)
		wantError(t, err, want)
	}
}

func TestRestoreRefuses(t *testing.T) {
	for want, headers := range map[string][]tar.Header{
		"file exists":           {{Name: "data.txt"}},
		"inside the repository": {{Name: "../outside"}},
		"belongs to the engine": {{Name: ".terraform/providers", Typeflag: tar.TypeDir}},
		"configuration file":    {{Name: "new.tf"}},
		"not in a real folder":  {{Name: "link", Typeflag: tar.TypeSymlink, Linkname: layout.DataDir}, {Name: "link/providers"}},
		"not a file, folder":    {{Name: "hard", Typeflag: tar.TypeLink, Linkname: "data.txt"}},
	} {
		var archive bytes.Buffer
		zipped := gzip.NewWriter(&archive)
		entries := tar.NewWriter(zipped)
		for _, h := range headers {
			check(entries.WriteHeader(&h))
		}
		check(entries.Close())
		check(zipped.Close())
		wantError(t, Unpack(exported(t).Paths, Artifacts{Archive: archive.Bytes()}), want)
	}
}

func TestAPlanCannotBringSettings(t *testing.T) {
	s := exported(t)
	for _, name := range []string{".aws/config", ".terraformrc", ".gitconfig", ".ssh/keys.zip", ".config/git/config", ".terraform.d/plugins/p.zip"} {
		wantError(t, unpackHomeOrTemp(s.Paths, layout.HomeDir, name, tar.Header{Typeflag: tar.TypeReg}, strings.NewReader("")), "settings")
	}
	check(unpackHomeOrTemp(s.Paths, layout.HomeDir, "link", tar.Header{Typeflag: tar.TypeSymlink, Linkname: "."}, nil))
	wantError(t, unpackHomeOrTemp(s.Paths, layout.HomeDir, "link/.gitconfig", tar.Header{Typeflag: tar.TypeReg}, strings.NewReader("")), "not in a real folder")
	for _, name := range []string{"providers/p", "plugin_path", "environment", "terraform.tfstate"} {
		wantError(t, checkPackable(s.Paths, layout.DataDir+"/"+name), "belongs to the engine")
	}
}

func exported(t *testing.T) *Snapshot {
	paths := layout.Paths{Root: t.TempDir(), Dir: "."}
	writeFiles(paths.OnDisk("."), commit{"main.tf": "", "data.txt": "one", layout.LockFile: "old"})
	check(errors.Join(os.Mkdir(paths.InRoot(layout.HomeDir), 0o700), os.Mkdir(paths.InRoot(layout.TempDir), 0o700)))
	return must(TakeSnapshot(paths, func(string, []byte) {}))
}

// commit maps names to contents.
type commit map[string]string

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func wantError(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

func writeFiles(dir string, files commit) {
	for name, content := range files {
		check(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		check(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
}
