package affected

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/git/gittest"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
)

var (
	checkoutFlag = flag.String("checkout", "", "compare with the plain way on this checkout, and not on generated code")
	registryFlag = flag.String("registry", "", "the checkout's registry")
	repoFlag     = flag.String("repo", "acme/infra", "the checkout's name in the registry")
	commitsFlag  = flag.Int("commits", 200, "how many of the checkout's first parents to compare")
	seedsFlag    = flag.Int("seeds", 40, "how many repositories to generate")
)

func sure[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// plainWay parses every file and traces every workspace, at each commit by itself.
type plainWay struct {
	t        *testing.T
	repo     *git.Repo
	reg      *registry.Registry
	outlines map[outlineKey]*outline
}

func (p plainWay) analysis(commits ...git.Hash) *Analysis {
	a := New(p.repo, p.reg, registry.NewRepo(*repoFlag))
	a.code.outlines = p.outlines
	for _, commit := range commits {
		tree := sure(p.repo.Tree(p.t.Context(), commit))
		for entry := range tree.Walk(".") {
			if key := keyOf(entry.Path, entry); isRegular(entry) && tfcode.IsCode(entry.Path) && p.outlines[key] == nil {
				p.outlines[key] = parseOutline(entry.Path, sure(tree.ReadFile(entry.Path)))
			}
		}
	}
	return a
}

type reached map[registry.WorkspaceName][]*step

func (p plainWay) reach(commit git.Hash) reached {
	a, all := p.analysis(commit), reached{}
	for _, ws := range a.listed {
		all[ws.Name] = sure(sure(a.snapshot(p.t.Context(), commit)).reach(p.t.Context(), ws))
	}
	return all
}

// compare checks the answer for one commit, and gives the number of workspaces that only a traced path affects.
func (p plainWay) compare(base, head git.Hash, before, after reached) (traced int) {
	ctx, a := p.t.Context(), p.analysis(base, head)
	change := sure(a.changeFrom(ctx, changeKey{other: base, tip: head}))
	want := Result{Workspaces: []Workspace{}, Unregistered: sure(change.unregistered(ctx))}
	for _, ws := range a.listed {
		if hits := change.hitsOf(slices.Concat(after[ws.Name], before[ws.Name]), map[string]bool{}); len(hits) > 0 {
			want.Workspaces = append(want.Workspaces, Workspace{ws.Name, reasons(ws, hits), sure(change.removes(ws))})
			if strings.HasPrefix(hits[0].dependency.how, "reads it") {
				traced++
			}
		}
	}
	if got := sure(New(p.repo, p.reg, registry.NewRepo(*repoFlag)).Between(ctx, base, head)); !reflect.DeepEqual(got, want) {
		p.t.Errorf("commit %s:\n got %+v\nwant %+v", head, got, want)
	}
	return traced
}

// checkHorizons stands for every commit that changes one file: none that is read lies beyond its reader's horizon.
func (p plainWay) checkHorizons(commit git.Hash, all reached) {
	ctx := p.t.Context()
	s := sure(New(p.repo, p.reg, registry.NewRepo(*repoFlag)).snapshot(ctx, commit))
	if err := s.surveyed(ctx); err != nil {
		p.t.Fatal(err)
	}
	for _, ws := range s.analysis.listed {
		modules := sure(s.modulesOf(ctx, ws, s.computedCallsOf(ws)))
		for _, at := range all[ws.Name][len(modules):] {
			h := s.horizonOf(ws, modules)
			for _, dependency := range at.dependencies {
				for _, file := range sure(s.covered(dependency)) {
					if !h.holds(s.placeOf(file.Path)) {
						p.t.Errorf("%s reads %s (%+v), beyond %q", ws.Name, file.Path, dependency, h.reach)
						break
					}
				}
			}
		}
	}
}

func (p plainWay) compareHistory(head git.Hash, count int) (traced int) {
	commits := sure(p.repo.FirstParents(p.t.Context(), head, "", count+1))
	after := p.reach(head)
	p.checkHorizons(head, after)
	for i, base := range commits[1:] {
		before := p.reach(base)
		traced += p.compare(base, commits[i], before, after)
		after = before
	}
	return traced
}

func TestTheQuickWayAgreesWithThePlainWay(t *testing.T) {
	if *checkoutFlag != "" {
		repo := sure(git.Open(t.Context(), *checkoutFlag))
		defer repo.Close()
		reg, problems := registry.Load(*registryFlag)
		if problems.HasErrors() {
			t.Fatal(problems)
		}
		traced := plainWay{t, repo, reg, map[outlineKey]*outline{}}.compareHistory(sure(repo.Resolve(t.Context(), "HEAD")), *commitsFlag)
		t.Logf("%d workspaces were affected only by a path that they read", traced)
		return
	}
	traced := 0
	for seed := range *seedsFlag {
		r, checkout := rand.New(rand.NewPCG(uint64(seed), 0)), gittest.New(t)
		reg, files := generatedReads(r)
		head := checkout.Commit(files)
		const changes = 4
		for i := range changes {
			head = checkout.Commit(gittest.Files{readable[r.IntN(len(readable))]: fmt.Sprint("change ", i), readable[r.IntN(len(readable))]: "new"})
		}
		if traced += (plainWay{t, checkout.Open(), reg, map[outlineKey]*outline{}}).compareHistory(head, changes); t.Failed() {
			t.Fatalf("seed %d: %q", seed, files)
		}
	}
	if traced < *seedsFlag {
		t.Errorf("only %d answers needed tracing", traced)
	}
}

var readable = []string{
	"data/a.json", "data/Dev/b.txt", "data-2/a.json", "top.txt", "envs/common.yaml", "envs/w0/NOTES.md", "envs/w0/inner/x.txt",
	"modules/x.txt", "modules/m1/README.md", "modules/m1-files/a.json", "linked/a.json",
}

// generatedReads gives workspaces that each read one path, written in some way, and handed on in some way.
func generatedReads(r *rand.Rand) (*registry.Registry, gittest.Files) {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	reg := &registry.Registry{Workspaces: map[registry.WorkspaceName]*registry.Workspace{}}
	files := gittest.Files{"envs/w0/inner/main.tf": "terraform {\n backend \"s3\" {}\n}\n", "alias": gittest.Link("linked")}
	for _, name := range readable {
		files[name] = "old"
	}
	for i := range 12 {
		name := fmt.Sprint("w", i)
		ws := &registry.Workspace{Name: registry.WorkspaceName(name), Repo: registry.NewRepo(*repoFlag), Dir: "envs/" + name, Engine: registry.Terraform}
		reg.Workspaces[ws.Name] = ws
		target := pick(append(readable, "alias/a.json")...)
		literal, dir, base := "../../"+target, path.Dir(target), path.Base(target)
		quoted, more := `"`+literal+`"`, ""
		expr := pick(quoted, `"${path.module}/`+literal+`"`, `"${path.root}./../`+target+`"`, `"${path.cwd}/`+literal+`"`,
			`"../../${"`+dir+`"}/`+base+`"`, `"../../`+dir+`/${a.b.c}"`, `"..\\..\\`+target+`"`, `"\u002e./../`+target+`"`, `".././../x/../`+target+`"`,
			`join("/", ["..", "..", "`+target+`"])`, `format("../../%s/`+base+`", "`+dir+`")`, `lower("`+strings.ToUpper(literal)+`")`,
			`"${dirname(dirname(abspath(path.module)))}/`+target+`"`, `"${dirname("../../other")}/`+target+`"`,
			`replace("../../other/`+base+`", "other", "`+dir+`")`, "replace(\n\"../../other\", # why\n local.other, \""+target+"\")",
			`replace("../../other", "/oth${"er"}", "/`+target+`")`, `"${trimsuffix("../../other", "other")}`+target+`"`,
			`replace(path.cwd, "envs/`+name+`", "`+target+`")`, `"${trimsuffix(abspath(path.root), local.here)}`+target+`"`,
			`"${path.module}-files/a.json"`, `"${path.module}/README.md"`, `"${dirname(path.module)}/x.txt"`, `"NOTES.md"`, `"inner/x.txt"`, `"link/a.json"`,
			"var.given", "var.given", "jsondecode(file(\"where.json\")).at", `trimspace(file("where/${local.other}"))`, `yamldecode(file("../where.yaml")).`+name)
		switch {
		case expr == "var.given":
			more = "variable \"given\" {\n default = null\n}\n"
			if where := pick("a.auto.tfvars", "../"+name+".tfvars", ""); where == "" {
				ws.Vars = map[string]json.RawMessage{"given": []byte(quoted)}
			} else if files[path.Join(ws.Dir, where)] = "given = " + quoted; where[0] == '.' {
				ws.VarFiles = []string{where}
			}
		case strings.Contains(expr, "where"):
			files[ws.Dir+"/where.json"], files[ws.Dir+"/where/other"] = `{"at":`+quoted+`}`, literal+"\n"
			files["envs/where.yaml"] += name + ": " + literal + "\n"
		case strings.Contains(expr, "link/"):
			files[ws.Dir+"/inner/main.tf"], files[ws.Dir+"/inner/link"] = files["envs/w0/inner/main.tf"], gittest.Link("../../../linked")
			expr = `"inner/link/a.json"`
		}
		use := pick("output \"o\" {\n value = file(%s)\n}\n", "data \"archive_file\" \"a\" {\n source_dir = %s\n}\n",
			"resource \"a\" \"b\" {\n odd = %s\n}\n", "output \"o\" {\n value = fileset(%s, \"**\")\n}\n",
			"output \"o\" {\n value = templatefile(\"t.tpl\", { p = %s })\n}\n", "resource \"a\" \"b\" {\n command = \"cat ${%s} $$\"\n}\n")
		files[ws.Dir+"/t.tpl"] = pick("${file(p)}", "${file(p)}", `${file("`+literal+`")}`, `${file(replace(p, "a.json", "Dev/b.txt"))}`)
		code := more + "locals {\n other = \"other\"\n here = \"envs/" + name + "\"\n}\n" +
			pick(fmt.Sprintf(use, expr), fmt.Sprintf(use, "local.p")+"locals {\n p = "+expr+"\n}\n")
		if files[ws.Dir+"/main.tf"] = code; more == "" && r.IntN(3) == 0 {
			files[ws.Dir+"/main.tf"], files[fmt.Sprint("modules/m", i, "/main.tf")] = fmt.Sprint("module \"m\" {\n source = \"../../modules/m", i, "\"\n}\n"), code
		}
	}
	return reg, files
}
