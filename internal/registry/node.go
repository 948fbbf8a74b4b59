package registry

import (
	"slices"
	"strconv"

	"github.com/rpp-project/rpp/internal/diag"
)

// kind is what a node holds.
type kind uint8

const (
	// refused stands for a value that was reported already, so that its absence is not reported too.
	refused kind = iota
	null
	text
	integer
	decimal
	boolean
	list
	mapping
)

func (k kind) isScalar() bool { return k >= text && k <= boolean }

// node is a YAML value with its place. A scalar keeps its spelling, so 1.10 stays 1.10. Nodes are shared, by aliases
// and by defaults, and never change. A nil node is an absent value: its methods give zero values.
type node struct {
	kind    kind
	text    string
	items   []*node
	entries []entry
	at      diag.Place
	// size counts the values in it with every alias expanded, and depth its levels.
	size, depth int
	// pending is set on text whose placeholders must be filled in before it is checked.
	pending bool
}

// entry is one field of a mapping.
type entry struct {
	key   *node
	value *node
}

func (n *node) get(key string) *node {
	for _, e := range n.fields() {
		if e.key.text == key {
			return e.value
		}
	}
	return nil
}

func (n *node) fields() []entry {
	if n == nil {
		return nil
	}
	return n.entries
}

// elements lists the items that were not refused.
func (n *node) elements() []*node {
	if n == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(n.items), func(item *node) bool { return item.kind == refused })
}

func (n *node) is(k kind) bool { return n != nil && n.kind == k }

func (n *node) string() string {
	if n == nil {
		return ""
	}
	return n.text
}

// number is zero for an absent or refused value. Any other was checked.
func (n *node) number() int64 {
	number, _ := strconv.ParseInt(n.string(), 10, 64)
	return number
}

func (n *node) weight() int {
	if n == nil {
		return 0
	}
	return n.size
}

func (n *node) withText(value string) *node {
	changed := *n
	changed.text, changed.pending = value, false
	return &changed
}

// without leaves out some of a map's fields.
func (n *node) without(keys ...string) *node {
	named := func(e entry) bool { return slices.Contains(keys, e.key.text) }
	if !slices.ContainsFunc(n.entries, named) {
		return n
	}
	changed := *n
	changed.entries = slices.DeleteFunc(slices.Clone(n.entries), named)
	// An entry's map of environments would otherwise count once for each of them.
	changed.size -= n.get("environments").weight()
	return &changed
}

func (n *node) asRefused() *node { return &node{kind: refused, at: n.at} }

// texts lists a list's distinct values, in order.
func texts[T ~string](n *node) []T {
	var values []T
	seen := map[string]bool{}
	for _, item := range n.elements() {
		if !seen[item.text] {
			seen[item.text] = true
			values = append(values, T(item.text))
		}
	}
	return values
}

// overlay merges two layers: maps field by field, and otherwise the nearer value wins.
func overlay(far, near *node) *node {
	switch {
	case near == nil:
		return far
	case !far.is(mapping) || !near.is(mapping):
		return near
	}
	merged := *near
	merged.size += far.size
	merged.entries = append(make([]entry, 0, len(near.entries)+len(far.entries)), near.entries...)
	index := make(map[string]int, len(near.entries))
	for i, e := range near.entries {
		index[e.key.text] = i
	}
	for _, e := range far.entries {
		if i, both := index[e.key.text]; both {
			merged.entries[i].value = overlay(e.value, merged.entries[i].value)
		} else {
			merged.entries = append(merged.entries, e)
		}
	}
	return &merged
}
