package reads

import (
	"io/fs"
	"path"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// Kind says what is known of a path.
type Kind int

// The kinds of read.
const (
	// Exact is a file, or a folder with all that it holds. It need not exist.
	Exact Kind = iota
	// Prefix is every path that starts with the text.
	Prefix
	// Pattern is what a pattern of fileset matches.
	Pattern
	// Unknown could be any path.
	Unknown
)

// Read is one use of a path.
type Read struct {
	Kind Kind
	// Path starts at the top of the repository. Its links are not followed, so it may hold "..".
	Path string
	// Glob is relative to Path, for a Pattern.
	Glob string
	// Module is the folder of the code that reads.
	Module string
	Place  diag.Place
}

// Code is a workspace's root and local modules. Folders are real ones, with links followed.
type Code struct {
	FS        fs.FS
	Workspace *registry.Workspace
	Root      string
	// Callers lists, for each module, the modules that call it.
	Callers map[string][]string
	// Calls says where the sources that are not written out lead. It may hold the others too.
	Calls []tfcode.LocalCall
	// Load gives a whole module. It is called only when a path depends on more than its own file.
	Load func(dir string) *tfcode.Module
}

// Tracer finds the reads of one workspace. A module's variable is taken to have the value of any call to the module.
type Tracer struct {
	Code
	variables map[string]cty.Value
	found     []Read
	seen      map[Read]bool
	// steps counts the work on the present path, and allSteps that on the workspace.
	steps, allSteps int
	depth           int
	// templates holds those that are being rendered.
	templates []string
	// The same file, document or call is met on the way to many paths. Each meeting still counts its steps.
	contents  map[string]content
	documents map[string]cty.Value
	called    map[*tfcode.Call][]string
}

type content struct {
	resolved, text string
	isFile, isRead bool
}

// NewTracer starts with no reads.
func NewTracer(code Code) *Tracer {
	return &Tracer{
		Code: code, seen: map[Read]bool{},
		contents: map[string]content{}, documents: map[string]cty.Value{}, called: map[*tfcode.Call][]string{},
	}
}

// Reads lists what has been found.
func (t *Tracer) Reads() []Read { return t.found }

// Exhausted says that the workspace took too much work, so that some reads may be missing.
func (t *Tracer) Exhausted() bool { return t.allSteps > maxWorkspaceSteps }

func (t *Tracer) add(read Read) {
	if !t.seen[read] {
		t.seen[read] = true
		t.found = append(t.found, read)
	}
}

const (
	// hole stands for a part of a text that cannot be known. No path holds a NUL.
	hole = "\x00"
	// top stands for the absolute path of the repository.
	top = "/\x01"
)

// locate says where a text leads. It gives false for one that is no path in the repository.
func (t *Tracer) locate(text string) (Read, bool) {
	text = strings.ReplaceAll(text, `\`, "/")
	switch {
	case strings.HasPrefix(text, top):
		text = "./" + text[len(top):]
	case strings.HasPrefix(text, hole), strings.HasPrefix(text, "/"+hole), strings.HasPrefix(text, "/proc/"):
		return Read{Kind: Unknown}, true
	case text == "", text[0] == '/', text[0] == '~', strings.Contains(text, "://"):
		return Read{}, false
	default:
		text = t.Root + "/" + text
	}
	start, rest, open := strings.Cut(text, hole)
	if !open {
		return Read{Kind: Exact, Path: text}, true
	}
	if last := start[strings.LastIndex(start, "/")+1:]; last == "." || last == ".." {
		start += "/"
	}
	// An unknown part is taken not to hold "..", but the text after it may.
	if climbs := strings.Count(rest+"/", "/../"); climbs > 0 {
		start, _, _ = strings.Cut(path.Clean(start+hole+rest), hole)
	}
	return Read{Kind: Prefix, Path: start}, true
}

// content reads the file at a text, if there is one.
func (t *Tracer) content(text string) (name, src string, ok bool) {
	read, ok := t.locate(text)
	if !ok || read.Kind != Exact {
		return "", "", false
	}
	return t.contentAt(read.Path)
}

// maxKeptContents bounds the memory that the files take which one workspace reads.
const maxKeptContents = 64

func (t *Tracer) contentAt(name string) (resolved, src string, ok bool) {
	found, known := t.contents[name]
	if !known {
		if found = t.readContent(name); len(t.contents) >= maxKeptContents {
			clear(t.contents)
			clear(t.documents)
		}
		t.contents[name] = found
	}
	if found.isFile {
		t.allSteps += stepsPerFile
	}
	return found.resolved, found.text, found.isRead
}

func (t *Tracer) readContent(name string) content {
	resolved, _, err := tfcode.Resolve(t.FS, path.Clean(name))
	if err != nil {
		return content{}
	}
	if info, err := fs.Lstat(t.FS, resolved); err != nil || !info.Mode().IsRegular() || info.Size() > tfcode.MaxFileSize {
		return content{}
	}
	src, err := fs.ReadFile(t.FS, resolved)
	return content{resolved, string(src), true, err == nil}
}

// under lists the files whose path starts with a text.
func (t *Tracer) under(prefix string) (files []string) {
	dir, start := path.Split(prefix)
	dir, _, err := tfcode.Resolve(t.FS, path.Clean(dir))
	if err != nil {
		return nil
	}
	if dir != "." {
		start = dir + "/" + start
	}
	_ = fs.WalkDir(t.FS, dir, func(name string, entry fs.DirEntry, err error) error { // What cannot be listed is not read.
		t.allSteps++
		if err == nil && !entry.IsDir() && strings.HasPrefix(name, start) {
			files = append(files, name)
		}
		return nil
	})
	return files
}
