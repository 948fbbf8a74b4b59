package affected

import (
	"github.com/rpp-project/rpp/internal/affected/reads"
	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// version names what is at a path, so that commits which agree share what was parsed.
type version struct {
	nodeKey
	hash git.Hash
}

// maxKeptModules bounds the memory that syntax trees take.
const maxKeptModules = 128

func (s *snapshot) module(files *watchedFS, key nodeKey) *tfcode.Module {
	id := s.versionOf(key)
	module, ok := s.analysis.modules[id]
	if !ok {
		if module, _ = tfcode.LoadModule(files, key.dir, key.engine); files.err == nil { // The checks report bad code.
			if len(s.analysis.modules) >= maxKeptModules {
				clear(s.analysis.modules)
			}
			s.analysis.modules[id] = module
		}
	}
	return module
}

// parsed gives a file, unless it does not parse.
func (s *snapshot) parsed(files *watchedFS, name string) []*tfcode.File {
	resolved, _, err := s.resolve(name)
	files.note(name, err)
	if src, err := files.ReadFile(resolved); err == nil {
		if file, _ := tfcode.ParseFile(name, src); file != nil {
			return []*tfcode.File{file}
		}
	}
	return nil
}

func (s *snapshot) signsOf(files *watchedFS, file namedOutline) (signs reads.Signs) {
	if file.signs != nil {
		return *file.signs
	}
	for _, parsed := range s.parsed(files, file.name) {
		signs = reads.SignsOf(parsed)
	}
	if files.err == nil {
		file.signs = &signs
	}
	return signs
}
