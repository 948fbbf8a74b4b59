package records

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"golang.org/x/mod/semver"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/version"
)

// Published is the registry and the check rules. They are one object, so no job sees half of a change.
type Published struct {
	versioned
	// Publisher is the release of rpp that wrote it.
	Publisher string             `json:"publisher"`
	Registry  *registry.Registry `json:"registry"`
	Rules     registry.Rules     `json:"rules,omitempty"`
}

// Publish replaces the registry that jobs read.
func (s *Store) Publish(ctx context.Context, reg *registry.Registry, rules registry.Rules) error {
	data, err := encode(Published{Publisher: version.Number, Registry: reg, Rules: rules})
	if err != nil {
		return err
	}
	_, err = s.put(ctx, RegistryKey, data, condition{})
	return err
}

// Published reads the registry. It refuses one from a later release: a re-run can keep an old workflow, and an old
// binary would pass over the rules that it does not know.
func (s *Store) Published(ctx context.Context) (*Published, error) {
	published, err := s.readPublished(ctx)
	at := diag.Place{File: s.Address(RegistryKey)}
	switch {
	case errors.Is(err, ErrMissing), err == nil && published.Registry == nil:
		return nil, diag.Errorf(at, "no registry is published").WithFix("Run `rpp registry publish` from the central repository.")
	case err != nil:
		return nil, err
	case semver.Compare("v"+version.Number, "v"+published.Publisher) < 0:
		return nil, diag.Errorf(at, "rpp %s published the registry, and this is rpp %s", published.Publisher, version.Number).
			WithFix("Start a new run. A re-run of single jobs keeps the old workflow.")
	}
	return published, nil
}

// decodedRegistry is a published registry beside the bytes that it came from.
type decodedRegistry struct {
	data      []byte
	published *Published
}

// readPublished always asks S3, and gives the same value again if the bytes are the same.
func (s *Store) readPublished(ctx context.Context) (*Published, error) {
	data, _, err := s.get(ctx, RegistryKey)
	if err != nil {
		return nil, err
	}
	if last := s.lastRegistry.Load(); last != nil && bytes.Equal(last.data, data) {
		return last.published, nil
	}
	published, err := decode[Published](data)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", s.Address(RegistryKey), err)
	}
	s.lastRegistry.Store(&decodedRegistry{data, published})
	return published, nil
}
