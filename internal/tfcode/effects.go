package tfcode

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Form is the part of the language in which an effect's name is written.
type Form int

// The forms of an effect.
const (
	// NestedBlock is a block of Terraform's own inside a resource.
	NestedBlock Form = iota
	// ResourceType is the first label of a resource, data, ephemeral or action block.
	ResourceType
	// Setting is a provider's argument or nested block, at any depth.
	Setting
)

// Effect is one way in which code runs a program.
type Effect struct {
	Name string
	Form Form
	// Command lists the arguments that spell out the command, in order. It is nil when none do.
	Command []string
	// Env is the argument that sets the program's environment, if the guard has to read it.
	Env string
	// Kubeconfig says that the setting names a kubeconfig file, which can name an exec plugin.
	Kubeconfig bool
	// ByName says that the name alone makes every file an input of the workspace. Stored plans hold the hash of
	// their inputs, so setting it on an existing row would make those plans stale.
	ByName bool
}

// The effects that callers name.
var (
	// Provisioner runs during the apply, and a plan holds nothing of it.
	Provisioner = Effect{Name: "provisioner", Form: NestedBlock, ByName: true}
	// External is also the name of its provider, and of OpenTofu's key provider and method that run a command.
	External = Effect{Name: "external", Form: ResourceType, Command: []string{"program"}, ByName: true}
)

// effects is the one table of what runs a program.
var effects = []Effect{
	Provisioner,
	External,
	{Name: "local_command", Form: ResourceType, Command: []string{"command", "arguments"}, ByName: true},
	{Name: "shell_script", Form: ResourceType},
	{Name: "shell_sensitive_script", Form: ResourceType},
	{Name: "exec", Form: Setting, Command: []string{"command", "args"}, Env: "env", ByName: true},
	{Name: "postrender", Form: Setting, Command: []string{"binary_path", "args"}, ByName: true},
	{Name: "credential_process", Form: Setting},
	{Name: "config_path", Form: Setting, Kubeconfig: true},
	{Name: "config_paths", Form: Setting, Kubeconfig: true},
}

// EffectOf looks a name up in the table of what runs a program.
func EffectOf(form Form, name string) (Effect, bool) {
	for _, effect := range effects {
		if effect.Form == form && effect.Name == name {
			return effect, true
		}
	}
	return Effect{}, false
}

// ProvisionerSchema is the header of a provisioner block, without which JSON cannot be read.
var ProvisionerSchema = hcl.BlockHeaderSchema{Type: Provisioner.Name, LabelNames: []string{"type"}}

// Provisioners gives the provisioner blocks of a resource, in either syntax.
func Provisioners(resource *hcl.Block) hcl.Blocks {
	content, _, _ := resource.Body.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{ProvisionerSchema}})
	return content.Blocks
}

// MayRunProgram reports whether a file, parsed from src, names an effect that is ByName. It evaluates nothing, so one
// answer serves every workspace. A wrong yes costs only a fresh approval; a wrong no lets unreviewed files in.
func (f *File) MayRunProgram(src []byte) (found bool) {
	body, native := f.Body.(*hclsyntax.Body)
	if !native {
		return jsonNamesEffect(src)
	}
	_ = hclsyntax.VisitAll(body, func(node hclsyntax.Node) hcl.Diagnostics {
		found = found || namesEffect(node)
		return nil
	})
	return found
}

func isEffectName(name string) bool {
	return slices.ContainsFunc(effects, func(effect Effect) bool { return effect.ByName && effect.Name == name })
}

func namesEffect(node hclsyntax.Node) bool {
	switch node := node.(type) {
	case *hclsyntax.Block:
		// The first label is a type, of a resource or of a dynamic block, unless the author chose it.
		typed := len(node.Labels) > 0 && node.Type != "variable" && node.Type != "output" && node.Type != "module"
		return isEffectName(node.Type) || typed && isEffectName(node.Labels[0])
	case *hclsyntax.Attribute:
		effect, _ := EffectOf(Setting, node.Name)
		return effect.ByName
	case *hclsyntax.ObjectConsKeyExpr:
		// Only this key counts, for the reason given at ByName.
		key, _ := KnownPrefix(node)
		return key == "exec"
	}
	return false
}

// jsonNamesEffect looks at every key and string alike: without a provider's schema, JSON does not show what is a block.
func jsonNamesEffect(src []byte) bool {
	decoder := json.NewDecoder(bytes.NewReader(src))
	for {
		token, err := decoder.Token()
		if err != nil {
			return !errors.Is(err, io.EOF)
		}
		if text, _ := token.(string); isEffectName(text) {
			return true
		}
	}
}
