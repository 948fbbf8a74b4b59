package doctor

import (
	"slices"
	"strings"
)

// Policies are compared by what they match. Each test here says yes only when it is sure, so a policy that is
// written in a way that it cannot follow is reported, and never passed.

// pattern is text whose wildcards are bytes that no policy holds, so that a literal * stays one.
type pattern string

const (
	anyText      = "\x01"
	anyCharacter = "\x02"

	anyone       = "*"
	principalARN = "aws:principalarn"
)

var (
	escapes      = []string{"${*}", "*", "${?}", "?", "${$}", "$"}
	readLiteral  = strings.NewReplacer(escapes...)
	readWildcard = strings.NewReplacer(append(slices.Clip(escapes), "*", anyText, "?", anyCharacter)...)
)

func exactly(text string) pattern { return pattern(readLiteral.Replace(text)) }

func wildcards(text string) pattern { return pattern(readWildcard.Replace(text)) }

// covers reports whether p matches all that q does.
func (p pattern) covers(q pattern) bool {
	i, j, star, resume := 0, 0, -1, 0
	for j < len(q) {
		switch {
		case i < len(p) && p[i] == anyText[0]:
			star, resume = i, j
			i++
		case i < len(p) && (p[i] == q[j] || p[i] == anyCharacter[0] && q[j] != anyText[0]):
			i, j = i+1, j+1
		case star < 0:
			return false
		default:
			resume++
			i, j = star+1, resume
		}
	}
	return strings.Trim(string(p[i:]), anyText) == ""
}

// set is what its patterns match, or everything else.
type set struct {
	patterns          []pattern
	inverted, anyCase bool
}

func (s set) covers(other set) bool {
	switch {
	case s.inverted && other.inverted:
		return other.lists(s)
	case s.inverted:
		return !slices.ContainsFunc(s.patterns, func(p pattern) bool { return slices.ContainsFunc(other.patterns, p.mayOverlap) })
	case other.inverted:
		return false
	}
	return s.lists(other)
}

// mayOverlap is false when two patterns differ before the first wildcard.
func (p pattern) mayOverlap(q pattern) bool {
	const wild = anyText + anyCharacter + "$"
	a, b := strings.ToLower(string(p)), strings.ToLower(string(q))
	for i := range min(len(a), len(b)) {
		if strings.ContainsAny(a[i:i+1]+b[i:i+1], wild) {
			return true
		} else if a[i] != b[i] {
			return false
		}
	}
	return a == b || strings.ContainsAny(a+b, wild)
}

func (s set) lists(other set) bool {
	if other.anyCase && !s.anyCase {
		return false
	}
	return !slices.ContainsFunc(other.patterns, func(q pattern) bool {
		return !slices.ContainsFunc(s.patterns, func(p pattern) bool {
			return p.covers(q) || s.anyCase && strings.EqualFold(string(p), string(q))
		})
	})
}

// condition's operator is empty for a plain test of text or of an ARN.
type condition struct {
	set
	key, operator string
}

func (c condition) impliedBy(other condition) bool {
	// A negated test passes when the key is absent, and so proves no plain test.
	return c.key == other.key && (c.operator == other.operator || c.operator == "IfExists" && other.operator == "") &&
		(c.inverted == other.inverted || c.inverted && c.operator == "") && c.covers(other.set)
}

// rule is a statement for one principal.
type rule struct {
	from             *statement
	principal        string
	action, resource set
	conditions       []condition
}

func (r rule) covers(other rule) bool {
	// "*" includes web identities and services.
	return r.from.Effect == other.from.Effect && (r.principal == anyone || r.principal == other.principal) &&
		r.action.holds(other.action) && r.resource.holds(other.resource) &&
		!slices.ContainsFunc(r.conditions, func(c condition) bool { return !slices.ContainsFunc(other.conditions, c.impliedBy) })
}

// holds is covers for actions and resources, which every request has.
func (s set) holds(other set) bool {
	return !s.inverted && slices.Contains(s.patterns, anyText) || s.covers(other)
}

// coveredBy reports whether the policy has the rule's effect on every request that the rule matches. The policy may
// spread that over several statements, so a list that none of them covers is halved.
func (r rule) coveredBy(policy []rule) bool {
	if slices.ContainsFunc(policy, func(other rule) bool { return other.covers(r) }) {
		return true
	}
	r.conditions = slices.Clone(r.conditions)
	lists := []*set{&r.action, &r.resource}
	for i := range r.conditions {
		if r.conditions[i].operator == "" {
			lists = append(lists, &r.conditions[i].set)
		}
	}
	for _, list := range lists {
		if all := list.patterns; len(all) > 1 && !list.inverted {
			if list.patterns = all[:len(all)/2]; !r.coveredBy(policy) {
				return false
			}
			list.patterns = all[len(all)/2:]
			return r.coveredBy(policy)
		}
	}
	return false
}

// uncovered lists the statements of one policy that do something that the other does not.
func uncovered(policy, other []rule) []*statement {
	var found []*statement
	for _, r := range policy {
		if !r.coveredBy(other) {
			found = append(found, r.from)
		}
	}
	return slices.Compact(found)
}
