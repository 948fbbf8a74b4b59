package identity

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

// Rule is the id that a waiver names.
const Rule = "plan-identity"

// Check gives an error for each change that would store the plan's identity, and a warning for each resource that
// already has it. The plan is the output of `show -json`, and the code is the repository after init.
func Check(plan []byte, code fs.FS, workspace *registry.Workspace) (diag.List, error) {
	if !bytes.Contains(plan, []byte(callerType)) {
		return nil, nil
	}
	who, err := readIdentity(plan)
	if err != nil || len(who.identifiers) == 0 {
		return nil, err
	}
	c := checker{plan: plan, who: who, traces: map[blockAddress]*trace{}, holders: map[string]map[blockAddress]bool{}}
	if c.code, err = loadCode(code, workspace, who.sources); err != nil {
		return nil, err
	}
	if err := eachPlanItem(plan, c.checkItem); err != nil {
		return nil, fmt.Errorf("read the plan's JSON: %w", err)
	}
	return c.found, nil
}

type checker struct {
	plan      []byte
	who       identity
	code      *code
	variables map[string]tfjson.PlanVariable
	traces    map[blockAddress]*trace
	// holders gives, for a role's name, the blocks that have it or its ARN as a whole attribute.
	holders map[string]map[blockAddress]bool
	found   diag.List
}

// keyAttribute stands for the instance keys in an address.
const keyAttribute = "for_each"

func (c *checker) checkItem(s planItem) error {
	if s.unchanged && !c.who.mayBeIn(s.values) {
		return nil
	}
	values, err := s.attributes()
	if err != nil {
		return err
	}
	values[keyAttribute] = strings.Join(instanceKey.FindAllString(s.address, -1), "")
	var attributes []string
	perSession := false
	for name, value := range values {
		for _, identifier := range c.who.identifiersIn(value) {
			deliberate, err := c.isDeliberate(s.block, identifier)
			if err != nil {
				return err
			}
			if !deliberate {
				attributes, perSession = append(attributes, name), perSession || identifier.ofSession
			}
		}
	}
	// A value that is known only after the apply is absent from the plan, but can still be built from the identity.
	for _, name := range s.unknown {
		if c.code.attributeHoldsIdentity(s.block, name) {
			attributes = append(attributes, name)
		}
	}
	if len(attributes) > 0 {
		slices.Sort(attributes)
		c.found = append(c.found, c.finding(s, slices.Compact(attributes), perSession))
	}
	return nil
}

// isDeliberate reports whether a block has the identifier because someone named that role, and not because it ran the plan.
func (c *checker) isDeliberate(block blockAddress, m identifier) (bool, error) {
	from := c.trace(block)
	if !from.identity && !m.unique {
		return true, nil
	}
	spelling := identifier{text: m.spelling, whole: m.whole}
	if slices.ContainsFunc(from.texts, spelling.isIn) {
		return true, nil
	}
	for name := range from.variables {
		if c.variables == nil {
			var err error
			if c.variables, err = readVariables(c.plan); err != nil {
				return false, err
			}
		}
		if anyText(c.variables[name].Value, spelling.isIn) {
			return true, nil
		}
	}
	if c.holders[m.spelling] == nil {
		holders, err := readHolders(c.plan, m.spelling)
		if err != nil {
			return false, err
		}
		c.holders[m.spelling] = holders
	}
	return slices.ContainsFunc(slices.Collect(maps.Keys(from.blocks)), func(other blockAddress) bool {
		return c.holders[m.spelling][other] && !c.trace(other).identity
	}), nil
}

func (c *checker) trace(block blockAddress) *trace {
	if c.traces[block] == nil {
		c.traces[block] = c.code.trace(block)
	}
	return c.traces[block]
}

func (c *checker) finding(s planItem, attributes []string, perSession bool) diag.Diagnostic {
	const why = "That is the plan role, which runs unreviewed code, and not the role that applies"
	at, where := c.code.place(s.block), "`"+strings.Join(attributes, "`, `")+"`"
	found := diag.Errorf(at, "`%s` would keep the identity that ran the plan, in %s. %s", s.address, where, why)
	if s.unchanged {
		found = diag.Warningf(at, "`%s` already has the identity that ran the plan, in %s. %s", s.address, where, why)
	}
	if perSession {
		found.Message += ". It names this one session, so a plan by another person or pull request, and a drift run, can show a change again"
	}
	found.Rule = Rule
	found.Fix = fmt.Sprintf("Name the role that you mean by its ARN, such as `%s`, and take only `account_id` from `%s`.",
		c.code.workspace.Roles.Apply, callerType)
	if s.block.module != "" {
		found.Fix += " For `terraform-aws-modules/eks`, set `kms_key_administrators`, and use `access_entries` in place of" +
			" `enable_cluster_creator_admin_permissions`."
	}
	if !s.unchanged {
		found.Fix += " If it is harmless, ask the platform team to waive the rule under `checks.waive`."
	}
	return found
}
