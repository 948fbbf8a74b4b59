package affected

import (
	"bytes"
	"errors"
	"path"
	"regexp"

	"github.com/hashicorp/hcl/v2"

	"github.com/rpp-project/rpp/internal/affected/reads"
	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// outline is all that is kept of a file of code. Nothing in it depends on where the file lies, so every copy of
// a file, in every commit, shares one.
type outline struct {
	// backend says that the file has a backend or cloud block.
	backend bool
	// sources holds the local modules that it calls, relative to its module. One that an override replaces stays.
	sources []string
	// computedSource says that it calls a module that could be anywhere in the repository.
	computedSource bool
	// downloads says that it calls a module from outside the repository.
	downloads bool
	// mayRead says that it looks as if it had to do with paths. Only the parser can give the signs, which are nil until then.
	mayRead bool
	signs   *reads.Signs
	leads   reads.Leads
}

type outlineKey struct {
	blob git.Hash
	json bool
}

type namedOutline struct {
	name string
	*outline
}

// outlines reads the code in a folder.
func (s *snapshot) outlines(module nodeKey) ([]namedOutline, error) {
	id := s.versionOf(module)
	files, ok := s.analysis.folders[id]
	if ok {
		return files, nil
	}
	for _, name := range s.codeFiles(module.dir, module.engine) {
		file, err := s.outline(name)
		if err != nil {
			return nil, err
		}
		files = append(files, namedOutline{name, file})
	}
	s.analysis.folders[id] = files
	return files, nil
}

func (s *snapshot) outline(name string) (*outline, error) {
	entry, _ := s.tree.Entry(name)
	if entry.Mode == git.ModeLink {
		resolved, _, err := s.resolve(name)
		if err != nil {
			return nil, err
		}
		entry, _ = s.tree.Entry(resolved)
	}
	if !isRegular(entry) {
		return &outline{}, nil
	}
	code, key := s.analysis.code, keyOf(name, entry)
	if known, ok := code.outlines[key]; ok {
		return known, nil
	}
	file := &outline{}
	if src, err := s.tree.ReadFile(entry.Path); err == nil {
		file = quickOutline(name, src)
	} else if !errors.Is(err, git.ErrTooLarge) {
		return nil, err
	}
	code.outlines[key] = file
	return file, nil
}

func keyOf(name string, entry git.Entry) outlineKey {
	return outlineKey{entry.Hash, path.Ext(name) == ".json"}
}

func quickOutline(name string, src []byte) *outline {
	if file := skimmed(name, src); file != nil {
		return file
	}
	return parseOutline(name, src)
}

// skimmed gives nil for a file that needs the parser.
func skimmed(name string, src []byte) *outline {
	if path.Ext(name) == ".json" {
		return nil
	}
	if file, settled := skim(src); settled {
		return &file
	}
	return nil
}

// looksLikeBackend keeps a slip of syntax from hiding a new root.
var looksLikeBackend = regexp.MustCompile(`(?m)(^|\{)\s*(backend\s+"|cloud\s*\{|"(backend|cloud)"\s*:)`)

var backendBlocks = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: "backend", LabelNames: []string{"type"}}, {Type: "cloud"}}}

func parseOutline(name string, src []byte) *outline {
	file, _ := tfcode.ParseFile(name, src)
	if file == nil {
		// What can still be made out counts, so that a slip of syntax hides no module.
		rough, settled := skim(src)
		rough.backend = rough.backend || !settled && looksLikeBackend.Match(src)
		rough.mayRead, rough.leads = false, reads.Leads{}
		return &rough
	}
	signs := reads.SignsOf(file)
	o := &outline{mayRead: signs.Reads, signs: &signs}
	withoutSources := bytes.Clone(src)
	for _, block := range file.Blocks {
		switch block.Type {
		case "terraform":
			settings, _, _ := block.Body.PartialContent(backendBlocks) // The backend check reports what is invalid.
			o.backend = o.backend || len(settings.Blocks) > 0
		case "module":
			if source, _ := tfcode.Attribute(block.Body, "source"); source != nil {
				text, whole := tfcode.KnownPrefix(source.Expr)
				if o.addSource(text, whole); whole {
					clear(source.Expr.Range().SliceBytes(withoutSources))
				}
			}
		}
	}
	o.leads = reads.LeadsOfCode(withoutSources)
	return o
}

func (o *outline) addSource(source string, whole bool) {
	switch relative, isLocal := tfcode.Source(source).Local(); {
	case whole && isLocal:
		o.sources = append(o.sources, relative)
	case tfcode.Source(source).MayBeLocal():
		o.computedSource = true
	default:
		o.downloads = true
	}
}
