package engine

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func exported(t *testing.T) *Session {
	s := must(offline(t).open(commit{"main.tf": "", "data.txt": "one", lockFile: "old"}))
	check(s.NoteExport())
	return s
}

func TestWhatTravels(t *testing.T) {
	made := func(modules string) Files {
		s := exported(t)
		writeFiles(s.onDisk("."), commit{
			lockFile: "new", "data.txt": "one", "a.zip": "zip", ".terraform/providers/p": "", ".terraform/terraform.tfstate": "",
			".terraform/modules/m/main.tf": "", ".terraform/modules/m/.git/HEAD": "", ".terraform/modules/modules.json": `{"Modules":[` + modules + `]}`,
		})
		check(os.Symlink("../cli.tfrc", s.onDisk("link")))
		return must(s.Made())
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
	check(fresh.unpack(files))
	if must(os.Readlink(fresh.onDisk("link"))) != "../cli.tfrc" || string(must(os.ReadFile(fresh.onDisk(lockFile)))) != "new" {
		t.Error("the link or the lock file did not arrive")
	}
}

func TestMadeRefuses(t *testing.T) {
	for want, do := range map[string]func(dir string){
		"changed or removed":  func(dir string) { writeFiles(dir, commit{"data.txt": "two"}) },
		"this committed file": func(dir string) { check(os.Remove(dir + "/data.txt")) },
		"configuration file":  func(dir string) { writeFiles(dir, commit{"new.tf.json": ""}) },
		"pipe, socket":        func(dir string) { check(syscall.Mkfifo(dir+"/pipe", 0o600)) },
		"exceed 1 GiB": func(dir string) {
			writeFiles(dir, commit{"big": ""})
			check(os.Truncate(dir+"/big", maxBytes+1))
		},
	} {
		s := exported(t)
		do(s.onDisk("."))
		_, err := s.Made()
		wantError(t, err, want)
	}
}

func TestRestoreRefuses(t *testing.T) {
	for want, headers := range map[string][]tar.Header{
		"file exists":           {{Name: "data.txt"}},
		"inside the repository": {{Name: "../outside"}},
		"belongs to the engine": {{Name: ".terraform/providers", Typeflag: tar.TypeDir}},
		"configuration file":    {{Name: "new.tf"}},
		"not in a real folder":  {{Name: "link", Typeflag: tar.TypeSymlink, Linkname: dataDir}, {Name: "link/providers"}},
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
		wantError(t, exported(t).unpack(Files{Archive: archive.Bytes()}), want)
	}
}
