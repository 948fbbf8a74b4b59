package change

import (
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// Address is a resource's or a module's address, in the one spelling that ParseAddress gives it.
type Address string

const instanceKey = `\[(\d+|"([^"\\]|\\.)*")\]`

var (
	lastKey    = regexp.MustCompile(instanceKey + `$`)
	dataSource = regexp.MustCompile(`^(module\.[^.\[]+(` + instanceKey + `)?\.)*data\.`)
)

// ParseAddress reads an address such as module.a["x"].aws_instance.b[0], and writes it again from its parts.
func ParseAddress(text string) (Address, bool) {
	steps, problems := hclsyntax.ParseTraversalAbs([]byte(text), "", hcl.InitialPos)
	if problems.HasErrors() || len(steps) < 2 {
		return "", false
	}
	var address strings.Builder
	for _, step := range steps {
		switch step := step.(type) {
		case hcl.TraverseRoot:
			address.WriteString(step.Name)
		case hcl.TraverseAttr:
			address.WriteString("." + step.Name)
		case hcl.TraverseIndex:
			// A number such as 1e999999 would take that many digits to write.
			if step.Key.Type() == cty.Number && (step.Key.AsBigFloat().MantExp(nil) > 31 || !step.Key.AsBigFloat().IsInt()) {
				return "", false
			}
			address.WriteString("[" + string(hclwrite.TokensForValue(step.Key).Bytes()) + "]")
		default:
			return "", false
		}
	}
	return Address(address.String()), true
}

// Contains reports whether other is an instance of this resource, or lies in this module.
func (a Address) Contains(other Address) bool {
	return strings.HasPrefix(string(other), string(a)+".") || strings.HasPrefix(string(other), string(a)+"[")
}

// Resource is the address without its last key.
func (a Address) Resource() Address { return Address(lastKey.ReplaceAllString(string(a), "")) }

// IsData reports whether it names a data source.
func (a Address) IsData() bool { return dataSource.MatchString(string(a)) }

// Mode is what a plan is told to do beside following its code. The zero Mode is an ordinary plan.
type Mode struct {
	Destroy bool
	// Replace holds instances, as the state spells them.
	Replace []Address
}
