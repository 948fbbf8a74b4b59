package guard

import (
	"encoding/json"
	"errors"
	"io/fs"
	"path"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/tfcode"
)

const modulesDir = ".terraform/modules"

// readLeftByInit gives nothing, and no error, for a file that init had no need to write.
func (g *guard) readLeftByInit(name string) ([]byte, error) {
	resolved, _, err := tfcode.Resolve(g.fsys, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return fs.ReadFile(g.fsys, resolved)
}

func (g *guard) cannotRead(name string, err error) {
	problem := diag.Errorf(diag.Place{File: name}, "cannot check what init installed: %v", err).WithFix("Run the plan again.")
	g.found = append(g.found, finding{Diagnostic: problem})
}

func (g *guard) readManifest() bool {
	name := path.Join(g.workspace.Dir, modulesDir, "modules.json")
	var manifest struct{ Modules []struct{ Key, Dir string } }
	content, err := g.readLeftByInit(name)
	if content != nil && err == nil {
		err = json.Unmarshal(content, &manifest)
	}
	if err != nil {
		g.cannotRead(name, err)
		return false
	}
	g.manifest = map[string]string{}
	for _, module := range manifest.Modules {
		g.manifest[module.Key] = module.Dir
		if !path.IsAbs(module.Dir) {
			g.manifest[module.Key] = g.workspace.Dir + "/" + module.Dir
		}
	}
	return true
}

// lockedProviders finds the providers that no code names: init also installs those that the state needs.
func (g *guard) lockedProviders() {
	name := path.Join(g.workspace.Dir, ".terraform.lock.hcl")
	content, err := g.readLeftByInit(name)
	if err != nil {
		g.cannotRead(name, err)
		return
	}
	file, problems := tfcode.ParseFile(name, content)
	if (&visit{guard: g}).unreadable(problems); file == nil {
		return
	}
	for _, locked := range file.Blocks.OfType("provider") {
		if address := providerAddress(locked.Labels[0]); !g.allowsProvider(address) && !g.refused[address] {
			problem := diag.Errorf(tfcode.Place(locked.DefRange), "init installed the provider %s, which the registry does not list for %s", address, g.workspace.Name).
				WithFix(providerFix)
			problem.Rule = string(ruleProvider)
			g.found = append(g.found, finding{problem, g.need(func(to *Grants) bool { return grant(&to.Allow.Providers, address) })})
		}
	}
}
