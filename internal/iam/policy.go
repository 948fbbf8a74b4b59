package iam

import (
	"encoding/json"
	"slices"
	"strings"
)

// Effect says whether a statement allows or denies.
type Effect string

// The effects.
const (
	Allow Effect = "Allow"
	Deny  Effect = "Deny"
)

// Action is an IAM action, or a pattern of them.
type Action string

// The actions that the policies name.
const (
	AnyAction    Action = "*"
	ListBucket   Action = "s3:ListBucket"
	GetObject    Action = "s3:GetObject"
	PutObject    Action = "s3:PutObject"
	DeleteObject Action = "s3:DeleteObject"
	AssumeRole   Action = "sts:AssumeRole"

	SetSourceIdentity     Action = "sts:SetSourceIdentity"
	AssumeWithWebIdentity Action = "sts:AssumeRoleWithWebIdentity"
	Decrypt               Action = "kms:Decrypt"
	GenerateDataKey       Action = "kms:GenerateDataKey"
	InvokeModel           Action = "bedrock:InvokeModel"

	getItem    Action = "dynamodb:GetItem"
	putItem    Action = "dynamodb:PutItem"
	deleteItem Action = "dynamodb:DeleteItem"
)

// Resource is an ARN, or a pattern of them.
type Resource string

// AnyResource matches everything.
const AnyResource Resource = "*"

// Statement is one rule of a policy.
type Statement struct {
	Sid         string     `json:"Sid,omitempty"`
	Effect      Effect     `json:"Effect"`
	Principal   Principal  `json:"Principal,omitempty"`
	Action      []Action   `json:"Action,omitempty"`
	NotAction   []Action   `json:"NotAction,omitempty"`
	Resource    []Resource `json:"Resource,omitempty"`
	NotResource []Resource `json:"NotResource,omitempty"`
	Condition   Condition  `json:"Condition,omitempty"`
}

// Principal lists whom a trust or bucket policy applies to, under "AWS" or "Federated".
type Principal map[string][]string

var everyone = Principal{"AWS": {"*"}}

// Condition maps an operator, such as "StringEquals", to its tests. All must hold.
type Condition map[string]Tests

// Tests maps a condition key to the values that it may have.
type Tests map[string][]string

// Policy is a policy document.
type Policy struct {
	Version   string      `json:"Version"`
	Statement []Statement `json:"Statement"`
}

// NewPolicy makes a document in the current policy language.
func NewPolicy(statements ...Statement) Policy {
	return Policy{Version: "2012-10-17", Statement: statements}
}

// JSON is the document with no white space, which would count towards IAM's limits.
func (p Policy) JSON() (string, error) {
	text, err := json.Marshal(p)
	return string(text), err
}

// literal stops a name from being read as a wildcard or a policy variable.
var literal = strings.NewReplacer("*", "${*}", "?", "${?}", "$", "${$}").Replace

// size is what the document counts towards a quota.
func (p Policy) size() int {
	text, _ := p.JSON() // Strings always encode.
	return len(text)
}

// allow gives no statement when there is nothing to allow, since IAM refuses an empty list.
func allow(sid string, on []Resource, when Condition, actions ...Action) []Statement {
	if len(on) == 0 {
		return nil
	}
	return []Statement{{Sid: sid, Effect: Allow, Action: actions, Resource: on, Condition: when}}
}

func deny(sid string, on []Resource, when Condition, actions ...Action) []Statement {
	if len(on) == 0 {
		return nil
	}
	return []Statement{{Sid: sid, Effect: Deny, Action: actions, Resource: on, Condition: when}}
}

// to names the principal of each statement.
func to(who Principal, statements ...[]Statement) []Statement {
	all := slices.Concat(statements...)
	for i := range all {
		all[i].Principal = who
	}
	return all
}

func convert[To, From ~string](items []From) []To {
	var converted []To
	for _, item := range items {
		converted = append(converted, To(item))
	}
	return converted
}
