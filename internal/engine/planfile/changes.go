package planfile

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/rpp-project/rpp/internal/engine/layout"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// The fields of the engines' planfile.proto that lead to what a change will set.
const (
	planChanges   protowire.Number = 3
	changeAddress protowire.Number = 13
	changeDetails protowire.Number = 9
	changeAction  protowire.Number = 1
	changeValues  protowire.Number = 2
)

// actionsThatSet are create, read, update, and the three kinds of replacement.
var actionsThatSet = []uint64{1, 2, 3, 6, 7, 9}

// Change is a resource that the apply will create, change or read.
type Change struct {
	Address string
	// after is its values, in MessagePack.
	after []byte
}

// Plan is a saved plan, read without the engine, which would load every provider's schema.
type Plan struct{ archive *zip.Reader }

// Open reads a session's saved plan. What is no plan file reads as empty: CheckEmbedded and `show` refuse it.
func Open(paths layout.Paths) (Plan, error) {
	saved, err := paths.ReadRegular(layout.PlanFile)
	if err != nil {
		return Plan{}, err
	}
	archive, _ := zip.NewReader(bytes.NewReader(saved), int64(len(saved)))
	return Plan{archive}, nil
}

// Modules lists the plan's modules, its root included.
func (p Plan) Modules() (modules []tfcode.InstalledModule) {
	// CheckEmbedded refuses a plan without this list.
	_ = json.Unmarshal(planEntry(p.archive, "tfconfig/modules.json"), &modules)
	return modules
}

// planEntry gives nothing for an entry that is missing, or that the engine cannot have written.
func planEntry(archive *zip.Reader, name string) []byte {
	if archive == nil {
		return nil
	}
	if info, err := fs.Stat(archive, name); err != nil || info.Size() < 0 || info.Size() > layout.MaxBytes {
		return nil
	}
	content, _ := fs.ReadFile(archive, name)
	return content
}

// Changes lists the resources that the apply will create, change or read.
func (p Plan) Changes() (changes []Change) {
	for resource := range eachField(planEntry(p.archive, "tfplan"), planChanges) {
		details := onlyField(resource, changeDetails)
		var action uint64
		for encoded := range eachField(details, changeAction) {
			action, _ = protowire.ConsumeVarint(encoded)
		}
		// The values are those before, if any, and then those after.
		if values := slices.Collect(eachField(details, changeValues)); len(values) > 0 && slices.Contains(actionsThatSet, action) {
			changes = append(changes, Change{string(onlyField(resource, changeAddress)), onlyField(values[len(values)-1], valueMsgpack)})
		}
	}
	return changes
}

// eachField yields the content of a repeated field.
func eachField(message []byte, want protowire.Number) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest := message; len(rest) > 0; {
			number, kind, size := protowire.ConsumeField(rest)
			if size < 0 {
				return
			}
			_, _, tag := protowire.ConsumeTag(rest)
			value := rest[tag:size]
			if kind == protowire.BytesType {
				value, _ = protowire.ConsumeBytes(value)
			}
			if number == want && !yield(value) {
				return
			}
			rest = rest[size:]
		}
	}
}

var (
	instanceKey = regexp.MustCompile(`\[(?:"(?:[^"\\]|\\.)*"|\d+)\]`)
	moduleSteps = regexp.MustCompile(`^(?:module\.[^.]+\.)*`)
)

// Block gives the key of the change's module, and its address there without an index, such as "data.archive_file.code".
func (c Change) Block() (module, address string) {
	plain := instanceKey.ReplaceAllString(c.Address, "")
	steps := moduleSteps.FindString(plain)
	var names []string
	for pair := range slices.Chunk(strings.Split(steps, "."), 2) {
		names = append(names, pair[1:]...)
	}
	return strings.Join(names, "."), plain[len(steps):]
}

// EachString visits every known string of the change, with the name of the nearest attribute or key.
func (c Change) EachString(visit func(attribute, value string)) {
	// A value that cannot be read fails at show.
	_ = walkStrings(msgpack.NewDecoder(bytes.NewReader(c.after)), "", 0, visit)
}

const maxValueDepth = 1000

func walkStrings(values *msgpack.Decoder, attribute string, depth int, visit func(attribute, value string)) error {
	code, err := values.PeekCode()
	if err != nil || depth > maxValueDepth {
		return errors.Join(err, io.ErrUnexpectedEOF)
	}
	var count int
	isMap := msgpcode.IsFixedMap(code) || code == msgpcode.Map16 || code == msgpcode.Map32
	switch {
	case msgpcode.IsString(code):
		value, err := values.DecodeString()
		visit(attribute, value)
		return err
	case isMap:
		count, err = values.DecodeMapLen()
	case msgpcode.IsFixedArray(code), code == msgpcode.Array16, code == msgpcode.Array32:
		count, err = values.DecodeArrayLen()
	default:
		return values.Skip()
	}
	for ; count > 0 && err == nil; count-- {
		if isMap {
			attribute, err = values.DecodeString()
		}
		err = errors.Join(err, walkStrings(values, attribute, depth+1, visit))
	}
	return err
}

// eachStateString visits every string of the state that the plan starts from, which has what its data sources gave.
func (p Plan) eachStateString(visit func(string)) {
	for tokens := json.NewDecoder(bytes.NewReader(planEntry(p.archive, "tfstate"))); ; {
		token, err := tokens.Token()
		if err != nil {
			return
		}
		if text, ok := token.(string); ok {
			visit(text)
		}
	}
}
