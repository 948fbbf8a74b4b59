package awssim

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Policy is an IAM policy, as far as the lab judges one.
type Policy []Statement

// Effect is a statement's outcome.
type Effect string

// The effects.
const (
	Allow Effect = "Allow"
	Deny  Effect = "Deny"
)

// Statement is one statement of a policy.
type Statement struct {
	Sid                   string
	Effect                Effect
	Action, NotAction     Values
	Resource, NotResource Values
	Condition             Condition
}

// Condition maps an operator to its keys, and each key to its values.
type Condition map[string]map[string]Values

// The condition keys that the lab supplies. Every other key is absent.
const (
	KeyIfNoneMatch      = "s3:if-none-match"
	KeyPrefix           = "s3:prefix"
	KeyInferenceProfile = "bedrock:inferenceprofilearn"
	keyIfMatch          = "s3:if-match"
	keyKMSKey           = "s3:x-amz-server-side-encryption-aws-kms-key-id"
)

// Values is a list of strings, which JSON may give as a single value.
type Values []string

// UnmarshalJSON reads a list, a string or a boolean.
func (v *Values) UnmarshalJSON(data []byte) error {
	if text := string(data); text == "true" || text == "false" {
		*v = Values{text}
		return nil
	}
	return json.Unmarshal(asList(data), (*[]string)(v))
}

func asList(data []byte) []byte {
	if bytes.HasPrefix(data, []byte("[")) {
		return data
	}
	return slices.Concat([]byte("["), data, []byte("]"))
}

var operators = []string{"Null", "StringEquals", "StringEqualsIgnoreCase", "StringNotEquals", "StringLike", "StringNotLike"}

// parsePolicy refuses what the lab cannot judge, so that nothing passes for the wrong reason.
func parsePolicy(text string) (Policy, error) {
	var document struct{ Statement json.RawMessage }
	if err := json.Unmarshal([]byte(text), &document); err != nil {
		return nil, err
	}
	var policy Policy
	decoder := json.NewDecoder(bytes.NewReader(asList(document.Statement)))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&policy); err != nil {
		return nil, err
	}
	if len(policy) == 0 {
		return nil, errors.New("the policy has no statement")
	}
	for _, statement := range policy {
		if err := statement.validate(); err != nil {
			return nil, err
		}
	}
	return policy, nil
}

func (s Statement) validate() error {
	switch {
	case s.Effect != Allow && s.Effect != Deny:
		return fmt.Errorf("%q is not an effect", s.Effect)
	case (len(s.Action) == 0) == (len(s.NotAction) == 0):
		return errors.New("a statement needs either Action or NotAction")
	case (len(s.Resource) == 0) == (len(s.NotResource) == 0):
		return errors.New("a statement needs either Resource or NotResource")
	}
	return s.Condition.validate()
}

func (c Condition) validate() error {
	for operator := range c {
		if !slices.Contains(operators, strings.TrimSuffix(operator, "IfExists")) {
			return fmt.Errorf("the lab cannot judge the operator %s", operator)
		}
	}
	return nil
}

// access is what a call asks for.
type access struct {
	action, resource string
	keys             map[string]string
}

func (p Policy) allows(a access) bool {
	allowed := false
	for _, statement := range p {
		if !statement.applies(a) {
			continue
		}
		if statement.Effect == Deny {
			return false
		}
		allowed = true
	}
	return allowed
}

func (s Statement) applies(a access) bool {
	isAction := func(pattern string) bool { return like(strings.ToLower(pattern), strings.ToLower(a.action)) }
	isResource := func(pattern string) bool { return like(pattern, a.resource) }
	return covers(s.Action, s.NotAction, isAction) && covers(s.Resource, s.NotResource, isResource) && s.Condition.holds(a.keys)
}

func covers(listed, excepted Values, matches func(string) bool) bool {
	if len(excepted) > 0 {
		return !slices.ContainsFunc(excepted, matches)
	}
	return slices.ContainsFunc(listed, matches)
}

func (c Condition) holds(keys map[string]string) bool {
	for operator, tests := range c {
		for key, values := range tests {
			value, present := keys[strings.ToLower(key)]
			if !compare(operator, values, value, present) {
				return false
			}
		}
	}
	return true
}

func compare(operator string, values Values, value string, present bool) bool {
	operator, optional := strings.CutSuffix(operator, "IfExists")
	negated := strings.Contains(operator, "Not")
	switch {
	case operator == "Null":
		return slices.Contains(values, strconv.FormatBool(!present))
	case !present:
		return optional || negated
	case operator == "StringEqualsIgnoreCase":
		return slices.ContainsFunc(values, func(each string) bool { return strings.EqualFold(each, value) })
	case strings.HasSuffix(operator, "Like"):
		return slices.ContainsFunc(values, func(pattern string) bool { return like(pattern, value) }) != negated
	}
	return slices.Contains(values, value) != negated
}

// wildcards works on a quoted pattern. IAM writes a literal *, ? or $ as ${*}, ${?} or ${$}.
var wildcards = strings.NewReplacer(`\$\{\*\}`, `\*`, `\$\{\?\}`, `\?`, `\$\{\$\}`, `\$`, `\\`, `\\`, `\*`, `.*`, `\?`, `.`)

func like(pattern, text string) bool {
	matched, err := regexp.MatchString(`(?s)^`+wildcards.Replace(regexp.QuoteMeta(pattern))+`$`, text)
	return err == nil && matched
}
