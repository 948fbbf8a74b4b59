package engine

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"iter"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
	"google.golang.org/protobuf/encoding/protowire"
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

// plannedChange is a resource that the apply will create, change or read.
type plannedChange struct {
	address string
	// after is its values, in MessagePack.
	after []byte
}

// openPlan reads the saved plan without the engine, which would load every provider's schema. It gives nil for what is
// no plan file, which CheckEmbedded and Show refuse.
func (s *Session) openPlan() (*zip.Reader, error) {
	saved, err := s.SavedPlan()
	if err != nil {
		return nil, err
	}
	archive, _ := zip.NewReader(bytes.NewReader(saved), int64(len(saved)))
	return archive, nil
}

// planEntry gives nothing for an entry that is missing, or that the engine cannot have written.
func planEntry(archive *zip.Reader, name string) []byte {
	if archive == nil {
		return nil
	}
	if info, err := fs.Stat(archive, name); err != nil || info.Size() < 0 || info.Size() > maxBytes {
		return nil
	}
	content, _ := fs.ReadFile(archive, name)
	return content
}

func plannedChanges(archive *zip.Reader) (changes []plannedChange) {
	for resource := range eachField(planEntry(archive, "tfplan"), planChanges) {
		details := onlyField(resource, changeDetails)
		var action uint64
		for encoded := range eachField(details, changeAction) {
			action, _ = protowire.ConsumeVarint(encoded)
		}
		// The values are those before, if any, and then those after.
		if values := slices.Collect(eachField(details, changeValues)); len(values) > 0 && slices.Contains(actionsThatSet, action) {
			changes = append(changes, plannedChange{string(onlyField(resource, changeAddress)), onlyField(values[len(values)-1], valueMsgpack)})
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

// block gives the key of the change's module, and its address there without an index, such as "data.archive_file.code".
func (c plannedChange) block() (module, address string) {
	plain := instanceKey.ReplaceAllString(c.address, "")
	steps := moduleSteps.FindString(plain)
	var names []string
	for pair := range slices.Chunk(strings.Split(steps, "."), 2) {
		names = append(names, pair[1:]...)
	}
	return strings.Join(names, "."), plain[len(steps):]
}

// eachString visits every known string of the change, with the name of the nearest attribute or key.
func (c plannedChange) eachString(visit func(attribute, value string)) {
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
func eachStateString(archive *zip.Reader, visit func(string)) {
	for tokens := json.NewDecoder(bytes.NewReader(planEntry(archive, "tfstate"))); ; {
		token, err := tokens.Token()
		if err != nil {
			return
		}
		if text, ok := token.(string); ok {
			visit(text)
		}
	}
}

// locate gives a path of the code's as a name in the repository. One in HOME starts with "../home". It follows no link.
func (s *Session) locate(file string) string {
	if rest, inHome := strings.CutPrefix(file, "~/"); inHome {
		file = filepath.Join(s.inRoot(homeDir), rest)
	}
	if !filepath.IsAbs(file) {
		file = filepath.Join(s.onDisk("."), file)
	}
	// Both paths are absolute, so this cannot fail.
	name, _ := filepath.Rel(CodeDir(s.root), file)
	return name
}

// words splits a command, or any text, into what could be paths.
func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r <= ' ' || strings.ContainsRune("\"'`;|&<>()=,:@", r) })
}
