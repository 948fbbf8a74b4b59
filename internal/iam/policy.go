// Package iam builds the IAM policies and role names that the role chain relies on. It does no I/O.
package iam

import (
	"encoding/json"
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
)

// Resource is an ARN, or a pattern of them.
type Resource string

// AnyResource matches everything.
const AnyResource Resource = "*"

// Statement is one rule of a policy.
type Statement struct {
	Effect      Effect     `json:"Effect"`
	Action      []Action   `json:"Action,omitempty"`
	NotAction   []Action   `json:"NotAction,omitempty"`
	Resource    []Resource `json:"Resource,omitempty"`
	NotResource []Resource `json:"NotResource,omitempty"`
}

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
