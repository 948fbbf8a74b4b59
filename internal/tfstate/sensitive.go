package tfstate

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/rpp-project/rpp/internal/change"
)

// Contents is what masking needs to know of a state.
type Contents struct {
	// Unwritten is set for a state that no apply has written.
	Unwritten bool
	// Secrets are the values that it marks sensitive, as a change.Redactor takes them.
	Secrets []string
	// SensitiveOutputs holds the names of such outputs.
	SensitiveOutputs map[string]bool
	RemoteStates     []RemoteState
}

// Location is where a state lies in S3.
type Location struct{ Bucket, Key, Region string }

// RemoteState is a terraform_remote_state of an s3 backend. Its outputs have lost their marks.
type RemoteState struct {
	Location
	// Outputs has each value as a change.Redactor takes it.
	Outputs map[string]string
}

// Contents reads the state. One that does not exist is unwritten.
func (s *State) Contents(ctx context.Context) (Contents, error) {
	key := s.at.ObjectKey()
	answer, err := s.s3.GetObject(ctx, &s3.GetObjectInput{Bucket: &s.at.Bucket, Key: &key})
	if hasCode(err, "NoSuchKey") {
		return Contents{Unwritten: true}, nil
	}
	var contents Contents
	if err == nil {
		defer answer.Body.Close()
		contents, err = Scan(io.LimitReader(answer.Body, maxSize))
	}
	if err != nil {
		return Contents{}, fmt.Errorf("cannot read %s: %w", s.address(key), err)
	}
	return contents, nil
}

// Scan reads a state file one resource at a time, since it may be large.
func Scan(state io.Reader) (Contents, error) {
	var (
		contents = Contents{SensitiveOutputs: map[string]bool{}}
		file     stateFile
		outputs  map[string]struct {
			Value     any  `json:"value"`
			Sensitive bool `json:"sensitive"`
		}
		resources int
		programs  = change.ProgramOutputs{}
	)
	fields := json.NewDecoder(state)
	fields.UseNumber()
	err := eachMember(fields, func() error {
		name, err := fields.Token()
		switch {
		case err != nil:
			return err
		case name == "version":
			return fields.Decode(&file.Version)
		case name == "serial":
			return fields.Decode(&file.Serial)
		case name == "outputs":
			return fields.Decode(&outputs)
		case name == "resources":
			return eachMember(fields, func() error { resources++; return contents.readResource(fields, programs) })
		}
		return fields.Decode(new(json.RawMessage))
	})
	// A state that OpenTofu has encrypted has no version.
	if err != nil || file.Version != stateVersion {
		// The decoder's own error may quote the state.
		return Contents{}, errors.Join(fmt.Errorf("it is not a whole state of version %d in the clear", stateVersion), transportError(err))
	}
	for name, output := range outputs {
		if output.Sensitive {
			contents.SensitiveOutputs[name] = true
			contents.add(output.Value)
		}
	}
	contents.Secrets = programs.Narrow(contents.Secrets)
	// A CLI workspace starts with an empty state of serial 1.
	contents.Unwritten = file.Serial <= 1 && resources+len(outputs) == 0
	return contents, nil
}

func transportError(err error) error {
	if errors.As(err, new(*json.SyntaxError)) || errors.As(err, new(*json.UnmarshalTypeError)) {
		return nil
	}
	return err
}

// eachMember calls read until the object or list that comes next has ended.
func eachMember(from *json.Decoder, read func() error) error {
	if start, err := from.Token(); err != nil || start == nil {
		return err
	}
	for from.More() {
		if err := read(); err != nil {
			return err
		}
	}
	_, err := from.Token()
	return err
}

// pathStep is an attribute's name, or an index in the form that dynamicValue unwraps.
type pathStep struct {
	Value any `json:"value"`
}

func (c *Contents) readResource(from *json.Decoder, programs change.ProgramOutputs) error {
	var resource struct {
		Type      string `json:"type"`
		Instances []struct {
			Attributes json.RawMessage `json:"attributes"`
			Sensitive  [][]pathStep    `json:"sensitive_attributes"`
		} `json:"instances"`
	}
	if err := from.Decode(&resource); err != nil {
		return err
	}
	isRemoteState := resource.Type == "terraform_remote_state"
	for _, instance := range resource.Instances {
		if len(instance.Attributes) == 0 || len(instance.Sensitive) == 0 && !isRemoteState && resource.Type != change.ProgramType {
			continue
		}
		var attributes map[string]any
		values := json.NewDecoder(bytes.NewReader(instance.Attributes))
		values.UseNumber()
		if err := values.Decode(&attributes); err != nil {
			return err
		}
		programs.Add(resource.Type, attributes)
		for _, steps := range instance.Sensitive {
			c.add(follow(attributes, steps))
		}
		if isRemoteState && attributes["backend"] == "s3" {
			c.RemoteStates = append(c.RemoteStates, remoteState(attributes))
		}
	}
	return nil
}

func (c *Contents) add(value any) {
	if text := change.SecretText(value); text != "" {
		c.Secrets = append(c.Secrets, text)
	}
}

// follow gives the value at a path. For a member of a set, which has no index, it gives the whole set.
func follow(value any, steps []pathStep) any {
	for _, step := range steps {
		key := fmt.Sprint(dynamicValue(step.Value))
		// A block may look like a wrapper, so the key is tried on both.
		next, found := child(dynamicValue(value), key)
		if !found {
			next, found = child(value, key)
		}
		if _, isSet := dynamicValue(value).([]any); !found && isSet {
			break
		}
		value = next
	}
	return dynamicValue(value)
}

func child(value any, key string) (any, bool) {
	switch collection := value.(type) {
	case map[string]any:
		item, found := collection[key]
		return item, found
	case []any:
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(collection) {
			return collection[i], true
		}
	}
	return nil, false
}

// dynamicValue unwraps the value of an attribute of any type, which a state keeps beside that type.
func dynamicValue(value any) any {
	object, _ := value.(map[string]any)
	inner, hasValue := object["value"]
	_, isComplex := object["type"].([]any)
	if len(object) == 2 && hasValue && (isComplex || object["type"] == "string" || object["type"] == "number" || object["type"] == "bool") {
		return inner
	}
	return value
}

func remoteState(attributes map[string]any) RemoteState {
	config, _ := dynamicValue(attributes["config"]).(map[string]any)
	text := func(name string) string { return change.SecretText(config[name]) }
	remote := RemoteState{Location: Location{Bucket: text("bucket"), Key: text("key"), Region: text("region")}, Outputs: map[string]string{}}
	if name := change.SecretText(attributes["workspace"]); name != "" && name != "default" {
		remote.Key = path.Join(cmp.Or(text("workspace_key_prefix"), "env:"), name, remote.Key)
	}
	outputs, _ := dynamicValue(attributes["outputs"]).(map[string]any)
	for name, value := range outputs {
		remote.Outputs[name] = change.SecretText(value)
	}
	return remote
}
