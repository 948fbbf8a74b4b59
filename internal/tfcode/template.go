package tfcode

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// ParseTemplate parses what templatefile renders, within the limits on a file of code.
func ParseTemplate(name string, src []byte) (hclsyntax.Expression, bool) {
	if len(src) > MaxFileSize || templateTooDeep(string(src)) {
		return nil, false
	}
	template, invalid := hclsyntax.ParseTemplate(src, name, hcl.InitialPos)
	return template, !invalid.HasErrors()
}
