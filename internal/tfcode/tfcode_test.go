package tfcode

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rpp-project/rpp/internal/registry"
)

// tree makes a file system. Content that starts with "-> " makes a link.
func tree(files map[string]string) fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, content := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(content)}
		if target, ok := strings.CutPrefix(content, "-> "); ok {
			fsys[name] = &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink}
		}
	}
	return fsys
}

func TestResolve(t *testing.T) {
	fsys := tree(map[string]string{
		"a/b/file": "", "a/sibling": "", "dir": "-> a/b", "chain": "-> dir/file", "out": "-> ../x",
		"absolute": "-> /a", "loop": "-> loop", "broken": "-> a/gone/file", "a/top": "-> ..",
	})
	for _, test := range []struct {
		name, want string
		links      int
		err        error
	}{
		{".", ".", 0, nil},
		{"./a//b/", "a/b", 0, nil},
		{"chain", "a/b/file", 2, nil},
		{"dir/../sibling", "a/sibling", 1, nil},
		{"a/top/..", "", 1, ErrOutside},
		{"out", "", 1, ErrOutside},
		{"/a", "", 0, ErrOutside},
		{"absolute/b", "", 1, ErrAbsoluteLink},
		{"loop", "", maxLinks + 1, ErrLinkCycle},
		{"broken", "a/gone/file", 1, fs.ErrNotExist},
		{"a/sibling/x", "a/sibling/x", 0, fs.ErrNotExist},
	} {
		got, links, err := Resolve(fsys, test.name)
		if got != test.want || len(links) != test.links || !errors.Is(err, test.err) {
			t.Errorf("%s: got %q, %v, %v", test.name, got, links, err)
		}
	}
}

func TestConfigFiles(t *testing.T) {
	names := strings.Fields("z.tf a_override.tf override.tf.json b.tf b.tofu b.tf.json c.tofu.json c.tf.json .h.tf x.tf~ #x.tf# X.TF nooverride.tf")
	for engine, want := range map[registry.Engine]string{
		registry.Terraform: "b.tf b.tf.json c.tf.json nooverride.tf z.tf a_override.tf override.tf.json",
		registry.OpenTofu:  "b.tf.json b.tofu c.tofu.json nooverride.tf z.tf a_override.tf override.tf.json",
	} {
		if got := strings.Join(ConfigFiles(names, engine), " "); got != want {
			t.Errorf("%s reads %s", engine, got)
		}
	}
}

func TestParseFile(t *testing.T) {
	deep := func(text string) string { return strings.Repeat(text, 2*MaxNesting) }
	local := func(expr string) string { return "locals {\na = " + expr + "\n}\n" }
	for name, test := range map[string]struct{ src, want string }{
		"bom.tf":        {"\ufefflocals {\r\n a = 1\r\n}\r\n", ""},
		"crlf.json":     {"{\r\n\"locals\": {}}\r\n", ""},
		"wide.tf":       {local("{\n" + deep("a: -1 # note\n") + "}"), ""},
		"list.tf":       {local("[" + deep("[-1],") + "]"), ""},
		"template.tf":   {local(`"` + deep("%{if a}${b}%{else}c%{endif}") + `"`), ""},
		"bom.json":      {"\ufeff{}", ":1: error: the file starts with a byte-order mark"},
		"utf16.tf":      {"\xff\xfel\x00", "UTF-16"},
		"large.tf":      {strings.Repeat(" ", MaxFileSize+1), "larger than"},
		"brackets.tf":   {local(deep("(")), ":2: error: the code is nested"},
		"mismatched.tf": {local(deep("(]")), "nested"},
		"not.tf":        {local(deep("!") + "true"), "nested"},
		"choices.tf":    {local(deep("a ? b : ") + "c"), "nested"},
		"for.tf":        {local("{for a in b : a => " + deep("-\n") + "1}"), "nested"},
		"ifs.tf":        {local(`"` + deep("%{if a}") + `"`), "nested"},
		"deep.json":     {deep("["), "nested"},
		"string.json":   {`{"locals": {"a": "${` + deep("(") + `"}}`, "nested"},
		"keyword.json":  {"{\n\"a\": hunter2}", ":2: error: the file does not parse"},
		"twice.tf":      {"hunter2 = 1\nhunter2 = 2\n", ":2: error: the file does not parse"},
	} {
		file, problems := ParseFile(name, []byte(test.src))
		got := problems.String()
		if (file != nil) != (test.want == "") || !strings.Contains(got, test.want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestLoadModuleMergesOverrides(t *testing.T) {
	module, problems := LoadModule(tree(map[string]string{
		"root":         "-> real",
		"real/main.tf": "-> ../shared.tf",
		"shared.tf": `module "m" {
			source = "./old"
			size   = 1
		}
		terraform { required_version = "1" }
		locals { a = "old" }`,
		"real/a_override.tf.json": `{"module": {"m": {"source": "./${local.a}"}}, "locals": {"a": "new"}, "terraform": {"required_version": "2"}}`,
	}), "root", registry.Terraform)
	if len(problems) > 0 || len(module.Calls) != 1 || len(module.RequiredVersions) != 1 {
		t.Fatalf("got %+v\n%s", module, problems)
	}
	source := module.Estimator(nil, nil).Value(module.Calls[0].Arguments["source"].Expr)
	version, _ := Literal(module.RequiredVersions[0].Expr)
	if source.AsString() != "./new" || version.AsString() != "2" || module.Calls[0].Arguments["size"] == nil {
		t.Errorf("source %#v, version %#v", source, version)
	}
	if want := []string{"root", "real/main.tf", "shared.tf", "real/a_override.tf.json"}; !slices.Equal(module.Paths, want) {
		t.Errorf("paths %v", module.Paths)
	}
}

func TestScopeGivesUpOnCostlyValues(t *testing.T) {
	var code strings.Builder
	code.WriteString("locals {\ncycle = local.cycle\nloop = [for a in [1] : a]\nnumber = \"x${1e99999999}\"\ns0 = \"x\"\n")
	for i := range 60 {
		fmt.Fprintf(&code, "s%d = \"${local.s%d}${local.s%[2]d}\"\n", i+1, i)
	}
	module, problems := LoadModule(tree(map[string]string{
		"a.tf": code.String() + "}\n", "b.tf.json": `{"locals": {"json": "${[for a in [1] : a]}"}}`,
	}), ".", registry.OpenTofu)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	for name, want := range map[string]bool{"s3": true, "s60": false, "cycle": false, "loop": false, "number": false, "json": false} {
		if known := module.Estimator(nil, nil).Value(module.Locals[name].Expr).IsWhollyKnown(); known != want {
			t.Errorf("%s: known is %v", name, known)
		}
	}
}
