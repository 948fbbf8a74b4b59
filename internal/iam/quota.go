package iam

import (
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
)

// nameCompactor writes a set of names into a policy: one by one, or as patterns once the set has more than maxNames.
type nameCompactor struct {
	known    []string
	maxNames int
	// lastResort lets a pattern for roles take in every account.
	lastResort bool
	// patterns are those that it has used.
	patterns []string
	// longest is the longest list that it has written.
	longest []string
}

// fitQuota builds a policy within a quota. It turns the longest lists into patterns first, and only as many as it must.
func (d *designer) fitQuota(at diag.Place, what string, limit int, fix string, build func(*nameCompactor) []Statement) Policy {
	var c nameCompactor
	var policy Policy
	for _, maxNames := range []int{limit, 64, 16, 4, 1, 0} {
		c = nameCompactor{known: d.known, maxNames: max(1, maxNames), lastResort: maxNames == 0}
		if policy = NewPolicy(build(&c)...); policy.size() > limit {
			continue
		}
		if patterns := distinct(c.patterns); len(patterns) > 0 {
			safe := "They match nothing else in the registry."
			if c.lastResort {
				safe = "Any other workspace's role that they match is held by its own trust and policy."
			}
			d.found = append(d.found, diag.Warningf(at, "%s fits AWS's quota only with wildcards (%d), such as %s", what, len(patterns), patterns[0]).
				WithFix("%s Check that they match nothing outside it.", safe))
		}
		return policy
	}
	d.found = append(d.found, diag.Errorf(at, "%s needs %d characters and AWS allows %d: its longest list has %d entries, such as %s, "+
		"and a wider pattern would reach what belongs to other workspaces", what, policy.size(), limit, len(c.longest), c.longest[0]).WithFix("%s", fix))
	return policy
}

func (c *nameCompactor) resources(names []string) []Resource { return convert[Resource](c.list(names)) }

// list covers the names and no other known one. No pattern leaves a bucket, an account or a region.
func (c *nameCompactor) list(names []string) []string {
	names = distinct(names)
	if len(names) > c.maxNames {
		byPrefix := map[string][]string{}
		for _, name := range names {
			byPrefix[fixedPrefix(name)] = append(byPrefix[fixedPrefix(name)], name)
		}
		names = nil
		for _, prefix := range sortedKeys(byPrefix) {
			names = append(names, c.cover(byPrefix[prefix], prefix)...)
		}
	}
	if len(names) > len(c.longest) {
		c.longest = names
	}
	return names
}

// roles may also cover a role of one name in many accounts, since each role's trust policy still limits who assumes it.
func (c *nameCompactor) roles(arns []string) []Resource {
	arns = distinct(arns)
	var listed, rest []string
	byName := map[string][]string{}
	for _, arn := range arns {
		byName[arnField(arn, arnResource)] = append(byName[arnField(arn, arnResource)], arn)
	}
	for _, name := range sortedKeys(byName) {
		same := byName[name]
		if len(same) <= c.maxNames || slices.ContainsFunc(c.known, func(arn string) bool {
			return strings.HasSuffix(arn, ":"+name) && !slices.Contains(same, arn)
		}) {
			rest = append(rest, same...)
			continue
		}
		partition, _, _ := strings.Cut(same[0], ":iam::")
		listed = append(listed, partition+":iam::*:"+name)
	}
	if c.patterns = append(c.patterns, listed...); len(listed) > len(c.longest) {
		c.longest = listed
	}
	return convert[Resource](append(listed, c.list(rest)...))
}

// principals is for a bucket's policy, which needs no pattern for a role of one name until nothing else fits.
func (c *nameCompactor) principals(arns, harmless []string) []string {
	if !c.lastResort {
		return c.list(arns)
	}
	return convert[string](c.rolesAnywhere(arns, slices.Concat(arns, harmless)))
}

// rolesAnywhere is roles, unless nothing else fits. Its patterns then leave the accounts, and may match harmless roles too.
func (c *nameCompactor) rolesAnywhere(arns, harmless []string) []Resource {
	if !c.lastResort || len(arns) == 0 {
		return c.roles(arns)
	}
	partition, _, _ := strings.Cut(arns[0], ":iam::")
	anywhere := func(arn string) string { return partition + ":iam::" + anyAccount + ":" + arnField(arn, arnResource) }
	var names, foreign, listed []string
	harmless = distinct(harmless)
	for _, name := range c.known {
		if _, isHarmless := slices.BinarySearch(harmless, name); !isHarmless && strings.HasPrefix(name, partition+":iam::") {
			foreign = append(foreign, anywhere(name))
		}
	}
	foreign = distinct(foreign)
	arns = distinct(arns)
	odd, account := oddOnes(arns), "*"
	if first := arnField(arns[0], arnAccount); first == arnField(arns[len(arns)-1], arnAccount) {
		account = first
	}
	for _, arn := range arns {
		if _, taken := slices.BinarySearch(foreign, anywhere(arn)); taken || odd[arn] {
			listed = append(listed, arn)
		} else {
			names = append(names, anywhere(arn))
		}
	}
	if len(names) > 0 {
		for _, pattern := range fewestPatterns(distinct(names), foreign) {
			pattern = strings.Replace(pattern, anyAccount, account, 1)
			listed, c.patterns = append(listed, pattern), append(c.patterns, pattern)
		}
	}
	if len(listed) > len(c.longest) {
		c.longest = listed
	}
	return convert[Resource](listed)
}

// oddOnes picks the few roles, among many, whose names start with another word. With them, a pattern would keep next to nothing.
func oddOnes(arns []string) map[string]bool {
	const few = 4
	byWord, odd := map[string][]string{}, map[string]bool{}
	for _, arn := range arns {
		word, _, _ := strings.Cut(arnField(arn, arnResource), "-")
		byWord[word] = append(byWord[word], arn)
	}
	for _, alike := range byWord {
		for _, arn := range alike {
			odd[arn] = len(alike) <= few && len(byWord) <= few && len(arns) > few
		}
	}
	return odd
}

// anyAccount stands for the account's wildcard while the names are compared.
const anyAccount = "ACCOUNT"

// fixedPrefix is the start of a name that a pattern must keep.
func fixedPrefix(name string) string {
	if start, _, found := strings.Cut(name, ":secret:"); found {
		return start + ":secret:"
	}
	return name[:strings.IndexByte(name, '/')+1]
}

// cover takes sorted names that all start with prefix.
func (c *nameCompactor) cover(names []string, prefix string) []string {
	if len(names) == 1 {
		return names
	}
	var foreign []string
	for _, name := range c.known {
		if strings.HasPrefix(name, prefix) {
			if _, own := slices.BinarySearch(names, name); !own {
				foreign = append(foreign, name)
			}
		}
	}
	best := fewestPatterns(names, foreign)
	for _, pattern := range best {
		if _, given := slices.BinarySearch(names, pattern); !given {
			c.patterns = append(c.patterns, pattern)
		}
	}
	return best
}

func fewestPatterns(names, foreign []string) []string {
	best := patterns(names, foreign, false)
	if byEnding := patterns(names, foreign, true); len(byEnding) < len(best) {
		return byEnding
	}
	return best
}

// mayMeet reports whether "START*END" may match what a name does. Any of the three may hold a folder's wildcard.
func mayMeet(start, end, name string) bool {
	start, _, _ = strings.Cut(start, "*")
	end = end[strings.LastIndexByte(end, '*')+1:]
	if first, _, isPattern := strings.Cut(name, "*"); isPattern {
		last := name[strings.LastIndexByte(name, '*')+1:]
		return (strings.HasPrefix(first, start) || strings.HasPrefix(start, first)) && (strings.HasSuffix(last, end) || strings.HasSuffix(end, last))
	}
	rest, starts := strings.CutPrefix(name, start)
	return starts && strings.HasSuffix(rest, end)
}

// patterns gives "START*END" for the names if that matches nothing foreign. Otherwise it splits them by the first, or
// the last, character in which they differ, and tries each part.
func patterns(names, foreign []string, byEnding bool) []string {
	if len(names) == 1 {
		return names
	}
	start, end := sharedEnds(names)
	if !slices.ContainsFunc(foreign, func(name string) bool { return mayMeet(start, end, name) }) {
		return []string{start + "*" + end}
	}
	parts := map[string][]string{}
	for _, name := range names {
		mark := name[len(start) : len(name)-len(end)]
		if byEnding {
			mark = mark[max(0, len(mark)-1):]
		} else {
			mark = mark[:min(1, len(mark))]
		}
		parts[mark] = append(parts[mark], name)
	}
	var all []string
	for _, mark := range sortedKeys(parts) {
		all = append(all, patterns(parts[mark], foreign, byEnding)...)
	}
	return all
}

// sharedEnds gives the longest start that the names share, and the longest end of what remains.
func sharedEnds(names []string) (start, end string) {
	start = names[0]
	for _, name := range names {
		for !strings.HasPrefix(name, start) {
			start = start[:len(start)-1]
		}
	}
	end = names[0][len(start):]
	for _, name := range names {
		for !strings.HasSuffix(name[len(start):], end) {
			end = end[1:]
		}
	}
	return start, end
}
