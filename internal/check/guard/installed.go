package guard

import (
	"path"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/tfcode"
)

func (g *guard) cannotRead(name string, err error) {
	problem := diag.Errorf(diag.Place{File: name}, "cannot check what init installed: %v", err).WithFix("Run the plan again.")
	g.found = append(g.found, finding{Diagnostic: problem})
}

// lockedProviders finds the providers that no code names: init also installs those that the state needs.
func (g *guard) lockedProviders() {
	name := path.Join(g.workspace.Dir, ".terraform.lock.hcl")
	content, err := tfcode.ReadOptional(g.fsys, name)
	if err != nil {
		g.cannotRead(name, err)
		return
	}
	file, problems := tfcode.ParseFile(name, content)
	if (&visit{guard: g}).unreadable(problems); file == nil {
		return
	}
	for _, locked := range file.Blocks.OfType("provider") {
		if address := providerAddress(locked.Labels[0]); !g.allowsProvider(address) && !g.refusedProviders[address] {
			problem := diag.Errorf(tfcode.Place(locked.DefRange), "init installed the provider %s, which the registry does not list for %s", address, g.workspace.Name).
				WithFix(providerFix)
			problem.Rule = string(ruleProvider)
			g.found = append(g.found, finding{problem, g.need(func(to *Grants) bool { return grant(&to.Allow.Providers, address) })})
		}
	}
}
