package tgcode

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// Dependency is one dependency block, as its configuration merges it.
type Dependency struct {
	Name string
	At   hcl.Range
	// Dir is the other unit's folder. It is empty if the block is not enabled.
	Dir string
	// ReadsState is false for a block that is not enabled, or has skip_outputs.
	ReadsState bool
	// Used says that an expression may refer to its outputs.
	Used bool

	keepsMocks bool
	file       *file
	block      *hclsyntax.Block
}

func (r *reader) addDependencies(c *config) {
	merged := sync.OnceValue(c.merged)
	for _, s := range c.scopes {
		for _, block := range s.file.blocks("dependency") {
			settings := get(merged(), "dependency", label(block))
			if settings.IsNull() {
				settings = s.body(block.Body)
			}
			d, at := &Dependency{Name: label(block), At: block.DefRange(), file: s.file, block: block}, tfcode.Place(block.DefRange())
			enabled, enabledKnown := flag(get(settings, "enabled"), true)
			skips, skipsKnown := flag(get(settings, "skip_outputs"), false)
			if !enabledKnown || !skipsKnown {
				r.refuse(at, "Build enabled and skip_outputs from constants and env values.", "rpp cannot tell whether the dependency %q reads a state", d.Name)
				continue
			}
			if enabled {
				name, ok := s.configPath(get(settings, "config_path"), at, "the dependency "+strconv.Quote(d.Name))
				if !ok {
					continue
				}
				if path.Ext(name) == ".hcl" {
					name = path.Dir(name)
				}
				resolved, _, _ := tfcode.Resolve(r.fsys, name)
				d.Dir, d.ReadsState = cmp.Or(resolved, name), !skips
			}
			// A saved plan is applied, so its mocks must be meant for both.
			commands, known := texts(get(settings, "mock_outputs_allowed_terraform_commands"))
			d.keepsMocks = skips && known && (len(commands) == 0 || slices.Contains(commands, "plan") && slices.Contains(commands, "apply"))
			d.Used = c.name != path.Join(r.dir, tfcode.UnitFile) || c.refersTo(d.Name)
			r.addDependency(d)
		}
	}
}

func (r *reader) addDependency(d *Dependency) {
	i := slices.IndexFunc(r.Dependencies, func(other *Dependency) bool { return other.At == d.At })
	if i < 0 {
		r.Dependencies = append(r.Dependencies, d)
		return
	}
	other := r.Dependencies[i]
	if other.Used = other.Used || d.Used; other.Dir != d.Dir || other.ReadsState != d.ReadsState || other.keepsMocks != d.keepsMocks {
		r.refuse(tfcode.Place(d.At), "Either include this file or read it, and not both.", "the dependency %q means two things in one unit", d.Name)
	}
}

func (c *config) refersTo(name string) bool {
	for _, s := range c.scopes {
		for _, e := range s.file.expressions {
			if slices.ContainsFunc(e.references, func(reference hcl.Traversal) bool {
				step := firstStep(reference)
				return reference.RootName() == "dependency" && (step == name || step == "") || reference.RootName() == "include" && s.included == nil && mayHoldOutputs(reference)
			}) {
				return true
			}
		}
	}
	return false
}

// mayHoldOutputs judges a reference to an included file, whose own use of outputs counts by itself.
func mayHoldOutputs(reference hcl.Traversal) bool {
	for i := range min(len(reference), 2) {
		if step := firstStep(reference[i:]); step != "dependency" && slices.Contains(topLevel, step) {
			return false
		}
	}
	return true
}

// Upstreams gives the workspaces that have the dependency's folder, and those of them whose state the unit may read.
func (d *Dependency) Upstreams(reg *registry.Registry, workspace *registry.Workspace) (all, allowed []*registry.Workspace) {
	all, _ = reg.Matching(workspace.Repo, d.Dir) // A folder that a pattern refuses has no workspace.
	all = registry.Union(all, slices.DeleteFunc(reg.In(workspace.Repo), func(other *registry.Workspace) bool { return other.Dir != d.Dir }))
	for _, other := range all {
		if workspace.MayRead(other) {
			allowed = append(allowed, other)
		}
	}
	return all, allowed
}

// Redirected gives the files that have a dependency block, with each block pointed at a stand-in that target names.
// So Terragrunt runs nothing of another unit's, and has no mock to fall back on. No line moves.
func (u *Unit) Redirected(target func(*Dependency) (dir string, hasOutputs bool)) map[string][]byte {
	edits := map[*file][]edit{}
	for _, d := range u.Dependencies {
		edits[d.file] = append(edits[d.file], d.edits(target(d))...)
	}
	files := map[string][]byte{}
	for f, all := range edits {
		slices.SortStableFunc(all, func(a, b edit) int { return a.at.Start.Byte - b.at.Start.Byte })
		var out []byte
		done := 0
		for _, e := range all {
			out = append(append(out, f.src[done:e.at.Start.Byte]...), e.text+strings.Repeat("\n", e.at.End.Line-e.at.Start.Line)...)
			done = e.at.End.Byte
		}
		files[f.name] = append(out, f.src[done:]...)
	}
	return files
}

type edit struct {
	at   hcl.Range
	text string
}

func (d *Dependency) edits(dir string, hasOutputs bool) (edits []edit) {
	pointer := "config_path = " + string(hclwrite.TokensForValue(cty.StringVal(dir)).Bytes())
	if d.ReadsState && !hasOutputs {
		// A block of one line has no room for a second attribute, so the block goes to the file's end.
		end, header := hcl.Pos{Byte: len(d.file.src)}, string(d.At.SliceBytes(d.file.src))
		return []edit{{at: d.block.Range()}, {hcl.Range{Start: end, End: end}, "\n" + header + " {\n" + pointer + "\nskip_outputs = true\n}\n"}}
	}
	for name, attribute := range d.block.Body.Attributes {
		if name == "config_path" {
			edits = append(edits, edit{attribute.SrcRange, pointer})
		} else if d.ReadsState || !d.keepsMocks && strings.HasPrefix(name, "mock_outputs") {
			edits = append(edits, edit{at: attribute.SrcRange})
		}
	}
	return edits
}
