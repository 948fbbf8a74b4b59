package doctor

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/rpp-project/rpp/internal/iam"
)

// oneOrMany is a list that IAM lets one write as its only item.
type oneOrMany[T any] []T

func (l *oneOrMany[T]) UnmarshalJSON(text []byte) error {
	if text[0] != '[' && string(text) != "null" {
		text = slices.Concat([]byte("["), text, []byte("]"))
	}
	return json.Unmarshal(text, (*[]T)(l))
}

// scalar is a condition's value, which may be written without quotes.
type scalar string

func (s *scalar) UnmarshalJSON(text []byte) error {
	if text[0] != '"' {
		*s = scalar(text)
		return nil
	}
	return json.Unmarshal(text, (*string)(s))
}

type principals map[string]oneOrMany[string]

func (p *principals) UnmarshalJSON(text []byte) error {
	if string(text) == `"*"` {
		text = []byte(`{"AWS":"*"}`)
	}
	return json.Unmarshal(text, (*map[string]oneOrMany[string])(p))
}

// statement is as people and AWS write one, which iam.Statement does not have to read.
type statement struct {
	Effect                                   iam.Effect
	Principal, NotPrincipal                  principals                              `json:",omitempty"`
	Action, NotAction, Resource, NotResource oneOrMany[string]                       `json:",omitempty"`
	Condition                                map[string]map[string]oneOrMany[scalar] `json:",omitempty"`
}

func (s *statement) String() string {
	text, _ := json.Marshal(s) // It was read from JSON.
	return string(text)
}

// parseEscapedPolicy reads a policy as IAM answers with one.
func parseEscapedPolicy(document *string) ([]rule, error) {
	text, err := url.PathUnescape(aws.ToString(document))
	if err != nil {
		return nil, err
	}
	return parsePolicy(text)
}

// parsePolicy gives a rule for each principal of each statement.
func parsePolicy(text string) ([]rule, error) {
	var document struct{ Statement oneOrMany[statement] }
	if err := json.Unmarshal([]byte(text), &document); err != nil {
		return nil, fmt.Errorf("the policy cannot be read: %w", err)
	}
	var rules []rule
	for _, s := range document.Statement {
		base := rule{from: &s, action: newSet(s.Action, s.NotAction, strings.ToLower), resource: newSet(s.Resource, s.NotResource, strings.Clone)}
		for _, operator := range slices.Sorted(maps.Keys(s.Condition)) {
			for _, key := range slices.Sorted(maps.Keys(s.Condition[operator])) {
				base.conditions = append(base.conditions, newCondition(operator, key, s.Condition[operator][key]))
			}
		}
		if s.NotPrincipal != nil {
			// Everyone, on a condition that only the same exceptions meet.
			exceptions := scalar((&statement{NotPrincipal: s.NotPrincipal}).String())
			base.conditions = append(base.conditions, newCondition("NotPrincipal", "", []scalar{exceptions}))
			rules = append(rules, base.of("AWS", anyone))
		}
		if s.Principal == nil && s.NotPrincipal == nil {
			rules = append(rules, base) // An identity's own policy names nobody.
		}
		for _, kind := range slices.Sorted(maps.Keys(s.Principal)) {
			for _, name := range s.Principal[kind] {
				rules = append(rules, base.of(kind, name))
			}
		}
	}
	return rules, nil
}

var awsPrincipal = regexp.MustCompile(`^arn:[\w-]+:iam::(\d{12}):(root$|role/)`)

// of writes a role as its account and a condition on aws:PrincipalArn, so that the two spellings compare equal.
func (r rule) of(kind, name string) rule {
	r.principal = name
	switch match := awsPrincipal.FindStringSubmatch(name); {
	case kind != "AWS":
		r.principal = kind + " " + name
	case match != nil:
		r.principal = match[1]
		if match[2] != "root" {
			r.conditions = append(slices.Clip(r.conditions), newCondition("StringEquals", principalARN, []scalar{scalar(name)}))
		}
	}
	return r
}

func newSet(listed, excepted []string, fold func(string) string) set {
	s := set{inverted: len(listed) == 0}
	for _, text := range slices.Concat(listed, excepted) {
		s.patterns = append(s.patterns, wildcards(fold(text)))
	}
	return s
}

var textOperator = regexp.MustCompile(`^(\w+:)?(String|Arn)(Not)?(Equals|Like)(IgnoreCase)?(IfExists)?$`)

func newCondition(operator, key string, values []scalar) condition {
	c := condition{key: strings.ToLower(key), operator: operator}
	read := func(text string) pattern { return pattern(strings.ToLower(text)) }
	if match := textOperator.FindStringSubmatch(operator); match != nil {
		c.operator, c.inverted, c.anyCase = match[1], match[3] != "", match[5] != ""
		// A negated test passes for an absent key with or without IfExists.
		if !c.inverted || c.operator != "" {
			c.operator += match[6]
		}
		read = exactly
		if match[2] == "Arn" || match[4] == "Like" {
			read = wildcards
		}
	}
	for _, value := range values {
		c.patterns = append(c.patterns, read(string(value)))
	}
	return c
}
