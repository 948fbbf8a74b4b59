// Package tfstate is the little that rpp does to a workspace's state without the engine.
package tfstate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"

	"github.com/rpp-project/rpp/internal/registry"
)

// maxSize bounds a state that rpp reads.
const maxSize = 1 << 30

// State is one workspace's state in S3.
type State struct {
	at     registry.State
	config aws.Config
	s3     *s3.Client
}

// Open uses a state with a session of its workspace's role.
func Open(cfg aws.Config, at registry.State) *State {
	return &State{at: at, config: cfg, s3: s3.NewFromConfig(cfg, func(options *s3.Options) { options.DisableLogOutputChecksumValidationSkipped = true })}
}

type stateFile struct {
	Version int    `json:"version"`
	Serial  uint64 `json:"serial"`
	// Lineage is missing from what is not a state in the clear, such as one that OpenTofu encrypted.
	Lineage   string          `json:"lineage"`
	Resources []stateResource `json:"resources"`
}

type stateResource struct {
	Module    string          `json:"module"`
	Mode      string          `json:"mode"`
	Type      string          `json:"type"`
	Name      string          `json:"name"`
	Instances []stateInstance `json:"instances"`
}

const stateVersion = 4

// Resources lists the addresses of the managed resources. A state that was never written has none.
func (s *State) Resources(ctx context.Context) ([]string, error) {
	resources, err := s.managed(ctx)
	var addresses []string
	for _, resource := range resources {
		addresses = append(addresses, resource.address())
	}
	return addresses, err
}

func (r stateResource) address() string {
	return strings.TrimPrefix(r.Module+"."+r.Type+"."+r.Name, ".")
}

func (s *State) managed(ctx context.Context) ([]stateResource, error) {
	var file stateFile
	etag, err := s.read(ctx, s.at.ObjectKey(), &file)
	if err != nil || etag == nil {
		return nil, err
	}
	if file.Version != stateVersion || file.Lineage == "" {
		return nil, fmt.Errorf("%s is not a state of version %d in the clear", s.address(s.at.ObjectKey()), stateVersion)
	}
	return slices.DeleteFunc(file.Resources, func(r stateResource) bool { return r.Mode == "data" || len(r.Instances) == 0 }), nil
}

// Serial counts the state's changes. It is zero for one that was never written.
func (s *State) Serial(ctx context.Context) (uint64, error) {
	var file stateFile
	_, err := s.read(ctx, s.at.ObjectKey(), &file)
	return file.Serial, err
}

// SerialOf gives a state file's serial, or zero if it cannot be read.
func SerialOf(state []byte) uint64 {
	var file stateFile
	_ = json.Unmarshal(state, &file)
	return file.Serial
}

// read decodes an object and gives its ETag, or nil on S3's own word that there is none.
func (s *State) read(ctx context.Context, key string, into any) (etag *string, err error) {
	answer, err := s.s3.GetObject(ctx, &s3.GetObjectInput{Bucket: &s.at.Bucket, Key: &key})
	if hasCode(err, "NoSuchKey") {
		return nil, nil
	}
	if err == nil {
		defer answer.Body.Close()
		err = json.NewDecoder(io.LimitReader(answer.Body, maxSize)).Decode(into)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", s.address(key), err)
	}
	return new(aws.ToString(answer.ETag)), nil
}

func (s *State) address(key string) string { return "s3://" + s.at.Bucket + "/" + key }

func hasCode(err error, code string) bool {
	var answer smithy.APIError
	return errors.As(err, &answer) && answer.ErrorCode() == code
}
