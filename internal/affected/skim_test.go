package affected

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/affected/reads"
)

// randomCode writes a file full of things that look like what the skimmer seeks, or that could make it lose its place.
func randomCode(r *rand.Rand) string {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	var expr func(depth int) string
	text := func(depth int) (text string) {
		for range r.IntN(4) {
			if depth > 0 && r.IntN(3) == 0 {
				text += "${" + expr(depth-1) + "}"
			}
			text += pick("a", " ", "#", "//", "/*", "}", "{", `\"`, `\\`, "$", "%", "$${", "%%{", ".", "file(x)", "<<E", "é", "%{if a}b%{endif}")
		}
		return text
	}
	expr = func(depth int) string {
		if depth == 0 {
			if r.IntN(8) == 0 {
				return pick(`file("a")`, "core::file (a)", "path.module", "1e3-file(a)", "2-file(a)", `"\u002e."`, `{"source" = 1}`, `{source: 1}`, "path == 1")
			}
			return pick("1", "var.source", "a.path", "a-file", "a < 1", "a / 2", `"source"`, "cloud")
		}
		inner := expr(depth - 1)
		return pick(inner, `"`+text(depth)+`"`, "["+inner+"]", "{ path = "+inner+" }", "f(/* \" */"+inner+")", "[for a in b : "+inner+"]",
			"(<<"+pick("", "-")+"E\n\""+text(depth)+pick("\n", "E\n", "\nEE\n")+pick("", "  ")+"E\n)")
	}
	var code strings.Builder
	for range 1 + r.IntN(3) {
		code.WriteString(pick(`module "m"`, `module m`, `module "m"`, "module", "terraform", "terraform", "locals", `resource "a" "b"`) + " {\n")
		for i := range r.IntN(4) {
			plain := string(rune('a'+i)) + " = " + expr(r.IntN(4))
			code.WriteString(pick(plain, plain, plain, plain, `# source = "../no" {`, "/* }\n*/", `backend "s3" {}`, "cloud {\n}", `backend "a" "b" {}`,
				"inner {\ncloud {}\n}", "source = "+pick(`"../m"`, `"./m" # c`, `"a/b/c"`, `"../${a}"`, `"../a" == 1`, `"..\\m"`, `"/m"`)) + "\n")
		}
		code.WriteString("}\n")
	}
	src := strings.ReplaceAll(code.String(), "\n", pick("\n", "\n", "\r\n"))
	if at := r.IntN(len(src)); r.IntN(4) == 0 {
		src = src[:at] + src[at+1:]
	}
	return src
}

// Everything else that is worked out depends on a file only through its outline.
func TestSkimmingAgreesWithParsing(t *testing.T) {
	const files = 10_000
	r, settled := rand.New(rand.NewPCG(1, 2)), 0
	for range files {
		src := []byte(randomCode(r))
		if quick := skimmed("a.tf", src); quick != nil {
			settled++
			structure := func(o outline) outline {
				o.mayRead, o.signs, o.leads = false, nil, reads.Leads{}
				return o
			}
			parsed := parseOutline("a.tf", src)
			if !reflect.DeepEqual(structure(*quick), structure(*parsed)) || parsed.mayRead && !quick.mayRead {
				t.Fatalf("skimmed %+v, parsed %+v:\n%s", quick, parsed, src)
			}
		}
	}
	if settled < files/4 {
		t.Errorf("only %d files were settled by skimming", settled)
	}
}
