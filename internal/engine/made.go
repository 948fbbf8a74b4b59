package engine

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
)

var configurationName = regexp.MustCompile(`\.(tf|tofu|tfvars)(\.json)?$`)

// fingerprint tells whether a file has changed. Times would not: a plan can set them.
type fingerprint struct {
	mode    fs.FileMode
	size    int64
	content [sha256.Size]byte
	target  string
}

// Made packs what init and plan left for the apply: modules, the provider lock file and files such as archives.
func (s *Session) Made() (Files, error) {
	if s.exported == nil {
		return Files{}, errors.New("init has not run, so nothing was made")
	}
	names, err := s.madeNames()
	if err != nil {
		return Files{}, err
	}
	private, err := s.privateNames()
	if err != nil {
		return Files{}, err
	}
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	entries := tar.NewWriter(zipped)
	var used budget
	for _, name := range slices.Concat(names, private) {
		if err := s.pack(entries, name, &used); err != nil {
			return Files{}, err
		}
	}
	if err := errors.Join(entries.Close(), zipped.Close()); err != nil {
		return Files{}, err
	}
	return ReadFiles(archive.Bytes())
}

// NoteExport notes, once, what the code folder holds before init. Init does it for a caller that has not.
func (s *Session) NoteExport() error {
	if s.exported != nil {
		return nil
	}
	exported, buffer := map[string]fingerprint{}, make([]byte, 32<<10)
	err := s.walkCode(func(name string) (err error) {
		exported[name], err = s.fingerprint(name, buffer)
		// The buffer still holds all of a small file.
		if size := exported[name].size; size < maxPointerSize && isLFSPointer(buffer[:size]) {
			s.unfetched.pointers = append(s.unfetched.pointers, name)
		}
		return err
	})
	if err == nil {
		s.exported = exported
	}
	return err
}

// madeNames lists what to pack, folders before their contents.
func (s *Session) madeNames() ([]string, error) {
	var names []string
	unseen, buffer := maps.Clone(s.exported), make([]byte, 32<<10)
	err := s.walkCode(func(name string) error {
		before, tracked := unseen[name]
		delete(unseen, name)
		if !tracked || name == s.inRepo(lockFile) {
			names = append(names, name)
			return s.checkTravels(name)
		}
		// A sparse file can be grown at once to a size that takes hours to hash.
		if info, err := os.Lstat(filepath.Join(CodeDir(s.root), name)); err == nil && info.Mode().IsRegular() && info.Size() != before.size {
			return trackedFileChanged(name)
		}
		now, err := s.fingerprint(name, buffer)
		if err == nil && now != before {
			return trackedFileChanged(name)
		}
		return err
	})
	if delete(unseen, s.inRepo(lockFile)); err == nil && len(unseen) > 0 {
		err = trackedFileChanged(slices.Min(slices.Collect(maps.Keys(unseen))))
	}
	return names, err
}

func trackedFileChanged(name string) error {
	return diag.Errorf(diag.Place{File: name}, "the plan changed or removed this committed file, so the apply would not run the commit").
		WithFix("Write to a path that is not committed, or remove this file from git.")
}

// checkTravels refuses a name that may not go from a plan to its apply.
func (s *Session) checkTravels(name string) error {
	switch {
	case within(name, s.inRepo(modulesDir)):
		return nil
	case name == s.inRepo(dataDir), s.isEnginesOwn(name), name == s.inRepo(erroredState):
		return diag.Errorf(diag.Place{File: name}, "the plan made a file that belongs to the engine").WithFix("Write it under another name.")
	case configurationName.MatchString(name):
		return diag.Errorf(diag.Place{File: name}, "the plan made a configuration file, which no reviewer saw").
			WithFix("Commit the file, or write it under another extension.")
	}
	return nil
}

// enginesOwn matches what the engine keeps in its folder, beside the modules: the providers, the record of the backend
// and the choice of a CLI workspace.
var enginesOwn = regexp.MustCompile(`^(?i:providers|plugins|plugin_path|environment|\.?terraform\.tfstate[^/]*)(/|$)`)

func (s *Session) isEnginesOwn(name string) bool {
	rest, inside := strings.CutPrefix(name, s.inRepo(dataDir)+"/")
	return inside && enginesOwn.MatchString(rest)
}

func within(name, dir string) bool { return name == dir || strings.HasPrefix(name, dir+"/") }

// walkCode visits the code folder in order, following no link. It leaves out what is the engine's own,
// and the modules' git folders, which differ between two clones.
func (s *Session) walkCode(visit func(name string) error) error {
	code, data, modules := CodeDir(s.root), s.inRepo(dataDir), s.inRepo(modulesDir)
	return filepath.WalkDir(code, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || file == code {
			return err
		}
		name := file[len(code)+1:]
		leftOut := path.Dir(name) == data && s.isEnginesOwn(name) || entry.Name() == ".git" && within(name, modules)
		switch {
		case leftOut && entry.IsDir():
			return fs.SkipDir
		case leftOut, name == data && entry.IsDir():
			return nil
		}
		return visit(name)
	})
}

func (s *Session) fingerprint(name string, buffer []byte) (fingerprint, error) {
	file := filepath.Join(CodeDir(s.root), name)
	info, err := os.Lstat(file)
	if err != nil {
		return fingerprint{}, err
	}
	found := fingerprint{mode: info.Mode() & (fs.ModeType | 0o100)}
	switch {
	case info.Mode().Type() == fs.ModeSymlink:
		found.target, err = os.Readlink(file)
	case info.Mode().IsRegular():
		found.size = info.Size()
		sum := sha256.New()
		err = copyFile(sum, file, info.Size(), buffer)
		sum.Sum(found.content[:0])
	}
	return found, err
}

func copyFile(to io.Writer, file string, size int64, buffer []byte) error {
	content, err := os.Open(file)
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = io.CopyBuffer(to, io.LimitReader(content, size), buffer)
	return err
}

// pack writes one entry, with no time or owner.
func (s *Session) pack(entries *tar.Writer, name string, used *budget) error {
	file := filepath.Join(CodeDir(s.root), name)
	h, err := headerOf(name, file)
	if err != nil {
		return err
	}
	if err := used.take(h); err != nil {
		return err
	}
	if h.Typeflag == tar.TypeReg && name == s.inRepo(modulesDir+"/modules.json") {
		return packManifest(entries, h, file)
	}
	if err := entries.WriteHeader(h); err != nil || h.Size == 0 {
		return err
	}
	return copyFile(entries, file, h.Size, nil)
}

func headerOf(name, file string) (*tar.Header, error) {
	info, err := os.Lstat(file)
	if err != nil {
		return nil, err
	}
	h := &tar.Header{Name: name, Mode: 0o644}
	if info.Mode()&0o100 != 0 {
		h.Mode = 0o755
	}
	switch info.Mode().Type() {
	case 0:
		h.Typeflag, h.Size = tar.TypeReg, info.Size()
	case fs.ModeDir:
		h.Typeflag = tar.TypeDir
	case fs.ModeSymlink:
		h.Typeflag = tar.TypeSymlink
		h.Linkname, err = os.Readlink(file)
	default:
		err = diag.Errorf(diag.Place{File: name}, "the plan made a pipe, socket or device, which cannot be stored").
			WithFix("Make it under $TMPDIR instead.")
	}
	return h, err
}

func packManifest(entries *tar.Writer, h *tar.Header, file string) error {
	source, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	sorted, err := sortManifest(source)
	if err != nil {
		return err
	}
	h.Size = int64(len(sorted))
	if err := entries.WriteHeader(h); err != nil {
		return err
	}
	_, err = entries.Write(sorted)
	return err
}

// sortManifest orders modules.json, which some versions of the engine write in random order.
func sortManifest(source []byte) ([]byte, error) {
	var manifest struct{ Modules []map[string]json.RawMessage }
	if err := json.Unmarshal(source, &manifest); err != nil {
		return nil, fmt.Errorf("read modules.json: %w", err)
	}
	slices.SortFunc(manifest.Modules, func(a, b map[string]json.RawMessage) int {
		return cmp.Compare(string(a["Key"]), string(b["Key"]))
	})
	return json.Marshal(manifest)
}
