package tfcode

import (
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/rpp-project/rpp/internal/registry"
)

// addLanguage reads OpenTofu's "language" blocks. They hold nothing that runs, so the engine reports their mistakes.
func (m *Module) addLanguage(file *File) {
	if m.Engine != registry.OpenTofu {
		return
	}
	for _, language := range blocksIn(file.Body, "language") {
		for _, compatible := range blocksIn(language.Body, "compatible_with") {
			if constraint, _ := Attribute(compatible.Body, "opentofu"); constraint != nil {
				m.CompatibleWith = append(m.CompatibleWith, constraint)
			}
		}
	}
}

func blocksIn(body hcl.Body, kind string) hcl.Blocks {
	content, _, _ := body.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: kind}}})
	return content.Blocks
}

// IsTofuFile reports whether a file is one that only OpenTofu reads.
func IsTofuFile(name string) bool {
	_, extension := splitName(name)
	return strings.HasPrefix(extension, ".tofu")
}
