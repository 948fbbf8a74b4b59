package guard

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	tfaddr "github.com/hashicorp/terraform-registry-address"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/tfcode"
)

const providerFix = "A provider is a program that runs during the plan. Use another, or ask the platform team for it under allow.providers."

// withoutPublicHost makes the two engines' public registries one.
func withoutPublicHost(address string) string {
	for _, host := range []string{"registry.terraform.io/", "registry.opentofu.org/"} {
		if rest, ok := strings.CutPrefix(address, host); ok {
			return rest
		}
	}
	return address
}

// providerAddress is empty for a source that is not valid.
func providerAddress(source string) string {
	provider, err := tfaddr.ParseProviderSource(source)
	if err != nil {
		return ""
	}
	if !provider.HasKnownNamespace() {
		provider.Namespace = "hashicorp"
	}
	// The host stays in punycode, so that a look-alike shows.
	return withoutPublicHost(provider.Hostname.String() + "/" + provider.Namespace + "/" + provider.Type)
}

// declared gives the address behind a local name. Without a source, the engine takes it from hashicorp.
func (c *code) declared(name string) (address string, at hcl.Range) {
	if entry := c.required[name]; entry != nil {
		at = entry.Range
		pairs, _ := hcl.ExprMap(entry.Expr)
		for _, pair := range slices.Backward(pairs) {
			key, _ := tfcode.Literal(pair.Key)
			if field, _ := text(key); field == "source" {
				value, _ := tfcode.Literal(pair.Value)
				source, _ := text(value)
				return providerAddress(source), at
			}
		}
	}
	return "hashicorp/" + name, at
}

func (c *code) providerType(name string) string {
	address, _ := c.declared(name)
	return path.Base(address)
}

func (c *code) providerName(b *block) string {
	if chosen := b.attributes["provider"]; chosen != nil {
		if reference, invalid := hcl.AbsTraversalForExpr(chosen.Expr); !invalid.HasErrors() {
			return reference.RootName()
		}
	}
	name, _, _ := strings.Cut(b.label(), "_")
	return name
}

func (g *guard) allowsProvider(address string) bool {
	namespace := path.Dir(address)
	return namespace == "hashicorp" || address == "terraform.io/builtin/terraform" ||
		slices.ContainsFunc(g.workspace.Allow.Providers, func(listed string) bool {
			listed = withoutPublicHost(listed)
			return listed == address || listed == namespace+"/*"
		})
}

func (v *visit) requiredProviders() {
	for _, name := range slices.Sorted(maps.Keys(v.code.required)) {
		switch address, at := v.code.declared(name); {
		case address == "":
			v.refuse(ruleProvider, at, nil, "Write it as a plain string, NAMESPACE/TYPE.", "the provider's source is not a valid address")
		case !v.allowsProvider(address):
			v.refusedProviders[address] = true
			v.refuse(ruleProvider, at, v.need(func(to *Grants) bool { return grant(&to.Allow.Providers, address) }), providerFix,
				"the registry does not list the provider %s for %s", address, v.workspace.Name)
		}
	}
}

func (v *visit) providerBlock(b *block) {
	kind := v.code.providerType(b.label())
	for _, scope := range v.instances(b) {
		s := settingsOf(b, scope)
		s.name = kind
		v.commandsIn(s, "provider "+b.label())
		if kind == "aws" || kind == "awscc" {
			v.awsSettings(s)
		}
	}
}

// committedPlugins finds the folders from which the engine would take code without asking any registry.
func (g *guard) committedPlugins() {
	for _, folder := range []string{"terraform.d", ".terraform/providers", ".terraform/plugins", tfcode.ModulesDir} {
		name := path.Join(g.workspace.Dir, folder)
		resolved, _, err := tfcode.Resolve(g.fsys, name)
		if err == nil {
			_, err = fs.Lstat(g.fsys, resolved)
		}
		if err != nil && !isOutsideRepository(err) {
			continue
		}
		problem := diag.Errorf(diag.Place{File: name}, "%s is committed, and Terraform would run the providers or modules in it", folder).
			WithFix("Remove it with `git rm -r --cached`. Install providers from a registry, or from the pipeline's mirror.")
		problem.Rule = string(rulePlugins)
		g.found = append(g.found, finding{Diagnostic: problem})
	}
}
