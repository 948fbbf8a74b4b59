package records

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/engine/planfile"
)

func reopen[T any, P record[T]](data []byte) ([]byte, error) {
	value, err := decode[T, P](data)
	if err != nil {
		return nil, err
	}
	return encode[T, P](*value)
}

// The samples in testdata/format-1 are what a run in the lab stored. Buckets hold such records for good, so never edit
// one to make a test pass. A sample's name starts with its key here.
var sampleReaders = map[string]func([]byte) ([]byte, error){
	"registry": reopen[Published], "run": reopen[Routing], "result": reopen[Result], "showing": reopen[commentVersionRecord],
	"attempt": reopen[Attempt], "lock": reopen[Lock], "event": reopen[Event],
	"survey": reopen[DriftSelection], "drift": reopen[DriftResult], "notice": reopen[Notice],
	"live": reopen[Live], "comparison": reopen[Comparison], "push": reopen[PushSelection],
}

// lostFields lists what the sample has and the copy lacks or holds differently. The copy may have more.
func lostFields(path string, sample, copied any) (lost []string) {
	switch sample := sample.(type) {
	case map[string]any:
		fields, _ := copied.(map[string]any)
		for name, value := range sample {
			lost = append(lost, lostFields(path+"."+name, value, fields[name])...)
		}
	case []any:
		items, _ := copied.([]any)
		if len(items) != len(sample) {
			return []string{path}
		}
		for i := range sample {
			lost = append(lost, lostFields(fmt.Sprintf("%s[%d]", path, i), sample[i], items[i])...)
		}
	default:
		if path != ".format" && !reflect.DeepEqual(sample, copied) {
			return []string{path}
		}
	}
	return lost
}

func TestFormat1OpensWhole(t *testing.T) {
	for kind, open := range sampleReaders {
		paths, _ := filepath.Glob("testdata/format-1/" + kind + "*.json")
		if len(paths) == 0 {
			t.Errorf("no sample of %s", kind)
		}
		for _, path := range paths {
			t.Run(filepath.Base(path), func(t *testing.T) {
				data, err := os.ReadFile(path)
				if err != nil {
					t.Fatal(err)
				}
				again, err := open(data)
				var sample, copied any
				if err != nil || json.Unmarshal(data, &sample) != nil || json.Unmarshal(again, &copied) != nil {
					t.Fatalf("it does not open: %v", err)
				}
				if lost := lostFields("", sample, copied); len(lost) > 0 {
					t.Errorf("these fields did not survive: %v", lost)
				}
				later := bytes.Replace(data, []byte(`"format":1`), fmt.Appendf(nil, `"format":%d`, format+1), 1)
				if _, err := open(later); err == nil || !strings.Contains(err.Error(), fmt.Sprintf("has format %d", format+1)) {
					t.Errorf("a later format gave %v", err)
				}
			})
		}
	}
}

// A plan's digest covers this hash, so a change to it would void every stored plan.
func TestFormat1ArchiveKeepsItsHash(t *testing.T) {
	archive, err := os.ReadFile("testdata/format-1/made.tar.gz")
	if err != nil {
		t.Fatal(err)
	}
	if files, err := planfile.ReadArtifacts(archive); err != nil || files.Hash != "39fc121b03b079d93a7695b02e75b15e468b1697c8dc946eca07f2c73650143b" {
		t.Errorf("got %q, %v", files.Hash, err)
	}
}
