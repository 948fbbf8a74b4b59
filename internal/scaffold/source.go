package scaffold

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

const (
	registryFile   = "registry.yaml"
	registryFolder = "registry"
	starterRepo    = "your-org/rpp"
)

var registryNames = []string{registryFile, "registry.yml", registryFolder}

func inRegistry(name string) bool {
	top, _, _ := strings.Cut(name, "/")
	return slices.Contains(registryNames, top)
}

// source is the registry that the files are made from.
type source struct {
	// name is its path in the central repository.
	name     string
	pipeline *registry.Pipeline
	// checks names the checks that some workspace uses, and that need a program.
	checks []string
	// rules are the check rules that come with a registry that is copied in.
	rules files
}

func (p *Plan) chooseRegistry(options Options) (*source, diag.List) {
	present := slices.DeleteFunc(slices.Clone(registryNames), func(name string) bool {
		_, err := os.Stat(p.path(name))
		return err != nil
	})
	switch {
	case len(present) > 1:
		return nil, diag.List{diag.Errorf(diag.Place{File: p.dir}, "there are two registries here: %s and %s", present[0], present[1]).
			WithFix("Keep one of them.")}
	case len(present) == 1 && (options.Registry == "" || sameFile(options.Registry, p.path(present[0]))):
		for name, written := range p.before {
			if inRegistry(name) {
				p.after[name] = written
			}
		}
		reg, found := p.load(p.path(present[0]))
		if reg == nil {
			return nil, found
		}
		return &source{name: present[0], pipeline: reg.Pipeline, checks: checksInUse(reg)}, found
	case options.Registry == "":
		return p.useStarter(options.Templates)
	}
	return p.copyRegistry(options.Registry, present)
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// starterPipeline repeats the starter's values, which cannot be loaded before it is written.
var starterPipeline = registry.Pipeline{
	Repo: starterRepo, Ref: "refs/heads/main", OwnerID: 1, Account: "000000000000", Region: "us-east-1", Bucket: "your-org-rpp-records",
	Release: registry.Release{URL: "https://example.com/rpp.tar.gz", SHA256: strings.Repeat("0", 64)},
}

func (p *Plan) useStarter(templates fs.FS) (*source, diag.List) {
	content, err := fs.ReadFile(templates, starterRegistry)
	if err == nil {
		err = p.planOwn(registryFile, content)
	}
	if err != nil {
		return nil, problem(err)
	}
	p.noteUnfilled(&starterPipeline, diag.Place{File: p.path(registryFile)})
	return &source{name: registryFile, pipeline: &starterPipeline}, nil
}

func (p *Plan) noteUnfilled(pipeline *registry.Pipeline, at diag.Place) {
	var fields []string
	for field, unfilled := range map[string]bool{
		"repo":     pipeline.Repo == starterPipeline.Repo,
		"owner_id": pipeline.OwnerID == starterPipeline.OwnerID,
		"account":  pipeline.Account == starterPipeline.Account,
		"bucket":   pipeline.Bucket == starterPipeline.Bucket,
		"release":  pipeline.Release.SHA256 == starterPipeline.Release.SHA256,
	} {
		if unfilled {
			fields = append(fields, field)
		}
	}
	if slices.Sort(fields); len(fields) > 0 {
		p.Unfinished = append(p.Unfinished, diag.Warningf(at, "pipeline still has the starter's %s", strings.Join(fields, ", ")).
			WithFix("Replace each value marked FILL IN, then run `rpp init` on this folder again."))
	}
}

func (p *Plan) load(path string) (*registry.Registry, diag.List) {
	reg, found := registry.Load(path)
	switch {
	case reg == nil:
		return nil, found
	case reg.Pipeline == nil:
		return nil, append(found, diag.Errorf(reg.Source, "the registry has no pipeline section, which the workflows are made from").
			WithFix("Add pipeline, with repo, owner_id, account, region, bucket and release."))
	case reg.Pipeline.Release.URL == "":
		return nil, append(found, diag.Errorf(reg.Pipeline.Source, "pipeline.release is missing, so jobs could not download rpp").
			WithFix("Add release, with the url and the sha256 of the archive for Linux."))
	case !strings.HasPrefix(reg.Pipeline.Ref, "refs/"):
		return nil, append(found, diag.Errorf(reg.Pipeline.Source, "pipeline.ref is a commit, and a commit's files cannot name it").
			WithFix("Write refs/heads/BRANCH or refs/tags/TAG."))
	}
	p.noteUnfilled(reg.Pipeline, reg.Pipeline.Source)
	return reg, found
}

// copyRegistry brings a registry in. It replaces only a starter or an earlier copy that nobody has edited.
func (p *Plan) copyRegistry(from string, present []string) (*source, diag.List) {
	reg, found := p.load(from)
	rules, ruleProblems := registry.LoadRules(from)
	if found = append(found, ruleProblems...); found.HasErrors() {
		return nil, found
	}
	found = append(found, checksOff(reg)...)
	copied := &source{name: registryFile, pipeline: reg.Pipeline, checks: checksInUse(reg), rules: files{}}
	if info, err := os.Stat(from); err == nil && info.IsDir() {
		copied.name = registryFolder
	}
	for name, content := range rules {
		copied.rules[rulesFolder+name] = content
	}
	if err := p.planCopy(from, copied.name, present); err != nil {
		return nil, append(found, problem(err)...)
	}
	for _, change := range p.Changes {
		if change.Action == Skip {
			found = append(found, diag.Errorf(diag.Place{File: p.path(change.Path)}, "this registry is yours, and differs from %s", from).
				WithFix("Leave --registry out to use this one, or delete it to have the other copied in."))
		}
	}
	return copied, found
}

func (p *Plan) planCopy(from, as string, present []string) error {
	given, err := registryFiles(from, as)
	if err != nil {
		return err
	}
	for name, content := range given {
		if err := p.planOwn(name, content); err != nil {
			return err
		}
	}
	for _, top := range present {
		old, err := registryFiles(p.path(top), top)
		if err != nil {
			return err
		}
		for name := range old {
			if given[name] == nil {
				if err := p.planObsolete(name); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// registryFiles reads the files of the registry at root, under the name that it has in the central repository.
func registryFiles(root, as string) (files, error) {
	names, found := registry.Files(root)
	if found.HasErrors() {
		return nil, found[0]
	}
	read := files{}
	for _, name := range names {
		relative, err := filepath.Rel(root, name)
		if err != nil {
			return nil, err
		}
		if read[path.Join(as, filepath.ToSlash(relative))], err = os.ReadFile(name); err != nil {
			return nil, err
		}
	}
	return read, nil
}
