package reads

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/rpp-project/rpp/internal/tfcode"
)

// pathArguments lists the arguments that always name something to read, by type of block. Only for these does a value
// that cannot be known mean an input that cannot be known.
var pathArguments = map[string][]string{
	"archive_file":                 {"source_dir", "source_file"},
	"aws_s3_object":                {"source"},
	"aws_s3_bucket_object":         {"source"},
	"aws_lambda_function":          {"filename"},
	"aws_lambda_layer_version":     {"filename"},
	"aws_synthetics_canary":        {"zip_file"},
	"google_storage_bucket_object": {"source"},
	"azurerm_storage_blob":         {"source"},
	"local_file":                   {"source"},
	"local_sensitive_file":         {"source"},
	"data.local_file":              {"filename"},
	"data.local_sensitive_file":    {"filename"},
	"template_dir":                 {"source_dir"},
	"helm_release":                 {"chart"},
	"helm_template":                {"chart"},
}

// search is the walk through one top-level block.
type search struct {
	*Tracer
	// arguments says that arguments may be paths; everyArgument that even those which show no sign of it may.
	arguments, everyArgument bool
	pathArguments            []string
}

// Search finds the reads in one file of the module in dir. passed says that some file has the sign Passes.
func (t *Tracer) Search(dir string, file *tfcode.File, passed bool) {
	for _, block := range file.Blocks {
		s := search{Tracer: t, arguments: takesPaths(block.Type), everyArgument: passed}
		if len(block.Labels) == 2 {
			s.pathArguments = slices.Concat(pathArguments[block.Labels[0]], pathArguments[block.Type+"."+block.Labels[0]])
			if repository, _ := tfcode.Attribute(block.Body, "repository"); repository != nil {
				s.pathArguments = nil
			}
		}
		if source, _ := tfcode.Attribute(block.Body, "source"); block.Type == "module" && source != nil {
			_, local := localSource(source.Expr)
			s.arguments = !local // A local module's own code shows what it reads.
		}
		s.body(block.Body, blockScope(dir, block.Body), block.Type == "module")
	}
}

func (s search) body(body hcl.Body, in *scope, isCall bool) {
	attributes, blocks, _ := tfcode.Contents(body)
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		expr := native(attributes[name].Expr)
		s.calls(expr, in)
		if s.arguments && (!isCall || name != "source") {
			s.argument(name, expr, in, attributes["working_dir"])
		}
	}
	s.pathArguments = nil
	for _, block := range blocks {
		inner := in
		if each, _ := tfcode.Attribute(block.Body, "for_each"); block.Type == "dynamic" && len(block.Labels) == 1 && each != nil {
			name := block.Labels[0]
			if iterator, _ := tfcode.Attribute(block.Body, "iterator"); iterator != nil {
				name = hcl.ExprAsKeyword(iterator.Expr)
			}
			inner = in.with(name, binding{expr: native(each.Expr), in: in, pair: true})
		}
		s.body(block.Body, inner, false)
	}
}

// words splits a command as a shell roughly would.
var words = regexp.MustCompile("[^\\s\"'`=;&|()<>,@]+")

func (s search) argument(name string, expr hclsyntax.Expression, in *scope, workingDir *hcl.Attribute) {
	if name == "for_each" || name == "depends_on" {
		return
	}
	if object, ok := expr.(*hclsyntax.ObjectConsExpr); ok {
		s.pathArguments, workingDir = nil, nil
		for _, item := range object.Items {
			if keyName(item.KeyExpr) == "working_dir" {
				workingDir = &hcl.Attribute{Expr: item.ValueExpr}
			}
		}
		for _, item := range object.Items {
			s.argument(keyName(item.KeyExpr), item.ValueExpr, in, workingDir)
		}
		return
	}
	if tuple, ok := expr.(*hclsyntax.TupleConsExpr); ok {
		for _, item := range tuple.Exprs {
			s.argument(name, item, in, workingDir)
		}
		return
	}
	named := IsArgument(name)
	if !named && !s.everyArgument && !mentionsPath(expr) {
		return
	}
	starts := []string{"."}
	if workingDir != nil && name != "working_dir" {
		starts = append(starts, s.start(native(workingDir.Expr), in)...)
	}
	for _, text := range s.start(expr, in, selector{kind: everyText}) {
		if read, ok := s.locate(text); ok && named && name != "working_dir" && (read.Kind != Unknown || slices.Contains(s.pathArguments, name)) {
			s.record(read, expr, in)
			s.chartDependencies(name, read, expr, in)
		}
		for _, word := range words.FindAllString(text, -1) {
			word = strings.TrimPrefix(strings.TrimPrefix(word, "file://"), "fileb://")
			if strings.HasPrefix(word, top) {
				s.word(word, expr, in)
			} else if strings.HasPrefix(word, "./") || strings.HasPrefix(word, "../") || named && strings.ContainsAny(word, "./") && isRelative(word) {
				for _, start := range starts {
					s.word(start+"/"+word, expr, in)
				}
			}
		}
	}
}

func isRelative(word string) bool {
	return !strings.ContainsAny(word[:1], "/~$"+hole) && !strings.Contains(word, "://")
}

// word records a word that looks like a path. The module's own folder is an input already.
func (s search) word(word string, expr hclsyntax.Expression, in *scope) {
	if at := strings.IndexAny(word, "*?$"); at >= 0 {
		word = word[:at] + hole
	}
	read, ok := s.locate(word)
	if clean := path.Clean(read.Path); ok && read.Kind != Unknown && (read.Kind == Prefix || clean != in.dir && clean != s.Root) {
		s.record(read, expr, in)
	}
}

const chartFile = "Chart.yaml"

var localChart = regexp.MustCompile(`file://([^\s"',}]+)`)

// chartDependencies follows the charts that a local Helm chart takes from other folders.
func (s search) chartDependencies(argument string, chart Read, expr hclsyntax.Expression, in *scope) {
	if argument != "chart" || chart.Kind != Exact {
		return
	}
	seen := map[string]bool{}
	for queue := []string{chart.Path}; len(queue) > 0; queue = queue[1:] {
		name, src, ok := s.contentAt(queue[0] + "/" + chartFile)
		if !ok || seen[name] {
			continue
		}
		seen[name] = true
		for _, match := range localChart.FindAllStringSubmatch(src, -1) {
			queue = append(queue, path.Join(path.Dir(name), match[1]))
			s.record(Read{Kind: Exact, Path: queue[len(queue)-1]}, expr, in)
		}
	}
}

func (t *Tracer) record(read Read, expr hclsyntax.Expression, in *scope) {
	read.Module, read.Place = in.dir, tfcode.Place(expr.Range())
	t.add(read)
}
