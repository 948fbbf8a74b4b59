package planfile

import (
	"cmp"
	"io/fs"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/msgpack"
	"google.golang.org/protobuf/encoding/protowire"
)

// The fields of the engines' planfile.proto that lead to the backend. Terraform and OpenTofu number them alike.
const (
	planBackend      protowire.Number = 13
	backendType      protowire.Number = 1
	backendConfig    protowire.Number = 2
	backendWorkspace protowire.Number = 3
	valueMsgpack     protowire.Number = 1
)

func (e Expected) checkEmbeddedBackend(archive fs.FS) error {
	plan, err := fs.ReadFile(archive, "tfplan")
	if err != nil {
		return mismatch("it is not a plan file")
	}
	backend := onlyField(plan, planBackend)
	if string(onlyField(backend, backendType)) != "s3" {
		return mismatch("its backend is not s3")
	}
	if string(onlyField(backend, backendWorkspace)) != cmp.Or(e.CLIWorkspace, "default") {
		return mismatch("its CLI workspace is not the registry's")
	}
	config, err := decodeObject(onlyField(onlyField(backend, backendConfig), valueMsgpack))
	if err != nil || config == nil {
		return mismatch("its backend cannot be read")
	}
	for name, value := range e.Backend {
		if found, set := config[name]; !set || !found.RawEquals(value) {
			return mismatch("its backend's %s is not the registry's", name)
		}
	}
	for name, value := range config {
		if _, wanted := e.Backend[name]; !wanted && !isUnset(value) {
			return mismatch("its backend sets %s, which the registry does not", name)
		}
	}
	return nil
}

// onlyField gives the bytes of a message's field. It gives nil if the field occurs twice, as the engine would merge
// the two, or if the message is broken.
func onlyField(message []byte, want protowire.Number) (value []byte) {
	for seen := false; len(message) > 0; {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 || number == want && (seen || kind != protowire.BytesType) {
			return nil
		}
		if number == want {
			_, _, tag := protowire.ConsumeTag(message)
			value, _ = protowire.ConsumeBytes(message[tag:])
			seen = true
		}
		message = message[size:]
	}
	return value
}

func decodeObject(packed []byte) (map[string]cty.Value, error) {
	shape, err := msgpack.ImpliedType(packed)
	if err != nil || !shape.IsObjectType() {
		return nil, err
	}
	object, err := msgpack.Unmarshal(packed, shape)
	if err != nil {
		return nil, err
	}
	return object.AsValueMap(), nil
}

// isUnset is true of an argument or a block that was left out.
func isUnset(value cty.Value) bool {
	return value.IsNull() || value.IsKnown() && value.Type().IsTupleType() && value.LengthInt() == 0
}
