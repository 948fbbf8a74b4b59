package tfstate

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/rpp-project/rpp/internal/change"
)

type stateInstance struct {
	// Key is a string under for_each, a number under count, and otherwise missing.
	Key json.RawMessage `json:"index_key"`
}

// Instances maps the address of each managed instance, as change.ParseAddress writes it, to the state's own spelling.
func (s *State) Instances(ctx context.Context) (map[change.Address]change.Address, error) {
	resources, err := s.managed(ctx)
	return instancesOf(resources), err
}

func instancesOf(resources []stateResource) map[change.Address]change.Address {
	instances := map[change.Address]change.Address{}
	for _, resource := range resources {
		for _, instance := range resource.Instances {
			spelt := resource.address() + instance.index()
			if address, ok := change.ParseAddress(spelt); ok {
				instances[address] = change.Address(spelt)
			}
		}
	}
	return instances
}

func (i stateInstance) index() string {
	var name string
	switch {
	case len(i.Key) == 0 || string(i.Key) == "null":
		return ""
	case json.Unmarshal(i.Key, &name) == nil:
		return fmt.Sprintf("[%s]", hclwrite.TokensForValue(cty.StringVal(name)).Bytes())
	}
	return fmt.Sprintf("[%s]", i.Key)
}
