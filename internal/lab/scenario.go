package lab

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/lab/githubsim"
)

// Scenario is a txtar file: steps and expectations, then files.
type Scenario struct {
	Lines []Line
	Files Files
}

// Line is one step or expectation.
type Line struct {
	Place diag.Place
	Text  string
	// Notes are the comment lines since the line before, without their #.
	Notes []string
	// Expectation tells an expectation from a step.
	Expectation bool
}

// Files are a scenario's files. Of two with one path, the later wins.
type Files []githubsim.File

// Parse reads a scenario, with the folders on disk that it names, and finds every line that could never run. The name
// is the scenario's path.
func Parse(name string, data []byte) (*Scenario, diag.List) {
	data = bytes.ReplaceAll(bytes.TrimPrefix(data, []byte("\ufeff")), []byte("\r\n"), []byte("\n"))
	archive := txtar.Parse(data)
	var problems diag.List
	scenario := new(Scenario)
	at := diag.Place{File: name, Line: bytes.Count(archive.Comment, []byte("\n")) + 1}
	var fromDisk Files
	for _, file := range archive.Files {
		path, link, _ := strings.Cut(file.Name, " -> ")
		place, source, onDisk := strings.Cut(file.Name, " <- ")
		if onDisk {
			path = strings.TrimRight(place, "/ ")
		}
		switch {
		case !fs.ValidPath(path):
			problems = append(problems, diag.Errorf(at, "%q is not a plain relative path", path).
				WithFix("name it like repo/envs/prod/main.tf."))
		case !onDisk:
			scenario.Files = append(scenario.Files, githubsim.File{Path: path, Data: file.Data, Link: link})
		case len(bytes.TrimSpace(file.Data)) > 0:
			problems = append(problems, diag.Errorf(at, "the text under %q belongs to no file", file.Name).
				WithFix("start it with a line like `-- %s/main.tf --`.", path))
		default:
			files, err := readFolder(besideScenario(name, strings.TrimSpace(source)), path)
			if err != nil {
				problems = append(problems, diag.Errorf(at, "cannot take %s from disk: %v", path, err).
					WithFix("after <-, name a folder of files and links, relative to the scenario's own folder."))
			}
			fromDisk = append(fromDisk, files...)
		}
		at.Line += bytes.Count(file.Data, []byte("\n")) + 1
	}
	scenario.Files = append(fromDisk, scenario.Files...)
	return scenario, append(scenario.parseLines(name, string(archive.Comment)), problems...)
}

func (s *Scenario) parseLines(name, head string) diag.List {
	var problems diag.List
	var notes []string
	for index, text := range strings.Split(head, "\n") {
		text = strings.TrimSpace(text)
		if note, isNote := strings.CutPrefix(text, "#"); isNote {
			notes = append(notes, strings.TrimSpace(note))
		} else if text != "" {
			line := Line{Place: diag.Place{File: name, Line: index + 1}, Text: text, Notes: notes}
			command, err := parseCommand(text, s.Files)
			if err != nil {
				problems = append(problems, line.Locate(err))
			}
			line.Expectation = command.expectation != nil
			s.Lines, notes = append(s.Lines, line), nil
		}
	}
	return problems
}

// Locate places an error at this line.
func (l Line) Locate(err error) diag.Diagnostic {
	var problem diag.Diagnostic
	if errors.As(err, &problem) && problem.File == "" {
		problem.Place = l.Place
		return problem
	}
	return diag.Errorf(l.Place, "%s: %v", l.Text, err)
}

// Folder gives the files under a folder, with paths relative to it.
func (f Files) Folder(name string) Files {
	var inside Files
	taken := map[string]bool{}
	for _, file := range slices.Backward(f) {
		if path, ok := strings.CutPrefix(file.Path, name+"/"); ok && !taken[path] {
			file.Path, taken[path] = path, true
			inside = append(inside, file)
		}
	}
	slices.Reverse(inside)
	return inside
}

// write replaces a folder with these files. No link leads a write out of it.
func (f Files) write(dir string) error {
	if err := emptyFolder(dir); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range f {
		if err := errors.Join(root.MkdirAll(filepath.Dir(file.Path), 0o750), root.RemoveAll(file.Path)); err != nil {
			return err
		}
		if file.Link != "" {
			err = root.Symlink(file.Link, file.Path)
		} else {
			err = root.WriteFile(file.Path, file.Data, 0o600)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func emptyFolder(dir string) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.MkdirAll(dir, 0o750)
}
