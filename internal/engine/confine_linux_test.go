package engine

import (
	"io/fs"
	"net/netip"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/rpp-project/rpp/internal/engine/layout"
	"github.com/rpp-project/rpp/internal/sandbox"
)

// scripted is a session whose engine is a shell script, and so does whatever the code could.
func scripted(t *testing.T, script string) *Session {
	r := offline(t)
	r.workspace.Dir, r.binary.Path = "envs/app", t.TempDir()+"/engine"
	check(os.WriteFile(r.binary.Path, []byte("#!/bin/sh\ntest $1 = version && exec echo '{\"terraform_version\":\"1.11.0\"}'\n"+script), 0o755))
	return must(r.open(commit{"main.tf": "", layout.LockFile: "locks"}))
}

func TestRPPsFilesCannotBeSwapped(t *testing.T) {
	s := scripted(t, `root=$HOME/..; echo $1 >$root/saved.tfplan; echo $1 >$1.txt
		echo swapped >$root/cli.tfrc; ln -sf cli.tfrc $root/saved.tfplan; mv $root/tmp $root/moved; true`)
	check(s.Plan(t.Context()))
	must(s.Show(t.Context()))
	if plan := string(must(s.SavedPlan())); plan != "plan\n" || strings.Contains(string(must(os.ReadFile(s.paths.InRoot(layout.ConfigFile)))), "swapped") {
		t.Errorf("the plan is %q, or the configuration was replaced", plan)
	}
	must(os.Stat(s.paths.OnDisk("plan.txt")))
	if _, err := os.Stat(s.paths.OnDisk("show.txt")); err == nil {
		t.Error("show wrote to the export")
	}
}

func TestAPlanCannotChangeTheProviders(t *testing.T) {
	wantError(t, scripted(t, "echo other >"+layout.LockFile).Plan(t.Context()), "changed the provider lock file")
}

func TestALinkInPlaceOfTheFolder(t *testing.T) {
	s := scripted(t, "cd ../..; mv envs moved; ln -s moved envs; echo other >envs/app/"+layout.ErroredState)
	check(s.Plan(t.Context()))
	_, err := s.Show(t.Context())
	wantError(t, err, "through a link")
	_, err = s.ErroredState()
	wantError(t, err, "not in a real folder")
}

func TestSecretsReachOnlyPlanAndApply(t *testing.T) {
	s := scripted(t, `echo "[$TF_VAR_a]"; echo "[$TF_VAR_a]" >$HOME/$1`)
	s.SetSecrets(map[string]string{"TF_VAR_a": "secret", "HOME": "/elsewhere"})
	check(s.Init(t.Context()))
	check(s.Plan(t.Context()))
	seen := func(command string) string {
		return string(must(os.ReadFile(s.paths.InRoot(layout.HomeDir + "/" + command))))
	}
	if got := seen("init") + seen("plan") + string(must(s.Show(t.Context())).JSON); got != "[]\n[secret]\n[]\n" {
		t.Errorf("got %q", got)
	}
}

func TestTheNetworkLimitReachesTheEngine(t *testing.T) {
	bothEngines(t, func(r *rig) {
		s := must(r.open(commit{"main.tf": oneResource}))
		endpoint := r.env["AWS_ENDPOINT_URL"]
		s.network = sandbox.OnlyPort(must(netip.ParseAddrPort(strings.TrimPrefix(endpoint, "http://"))).Port())
		check(s.Init(r.Context()))
		check(s.Plan(r.Context()))
		if must(s.confinement("apply")).Network != s.network {
			r.Error("the apply is not limited")
		}
	})
}

func TestCodeStaysInsideAndNeverWaits(t *testing.T) {
	s := exported(t)
	check(os.Symlink("../"+layout.ConfigFile, s.paths.OnDisk("out")))
	check(os.Symlink("data.txt", s.paths.OnDisk("in")))
	check(syscall.Mkfifo(s.paths.OnDisk("pipe"), 0o600))
	if string(must(fs.ReadFile(s.Code(), "in"))) != "one" || must(fs.ReadLink(s.Code(), "out")) != "../"+layout.ConfigFile {
		t.Error("a link cannot be read")
	}
	for name, want := range map[string]string{"out": "escapes", "pipe": "not a folder, or a file"} {
		_, err := fs.ReadFile(s.Code(), name)
		wantError(t, err, want)
	}
}

func TestRemove(t *testing.T) {
	root, outside := t.TempDir()+"/root", t.TempDir()
	writeFiles(root, commit{"a/b/c": ""})
	check(os.Chmod(outside, 0o500))
	check(os.Symlink(outside, root+"/a/link"))
	check(os.Chmod(root+"/a/b", 0))
	check(os.Chmod(root+"/a", 0o500))
	check(Remove(root))
	if _, err := os.Lstat(root); err == nil || must(os.Stat(outside)).Mode().Perm() != 0o500 {
		t.Error("the folder is left, or a link was followed")
	}
}
