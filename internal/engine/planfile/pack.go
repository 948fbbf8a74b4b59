package planfile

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

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/engine/layout"
	"github.com/rpp-project/rpp/internal/tfcode"
)

var configurationName = regexp.MustCompile(`\.(tf|tofu|tfvars)(\.json)?$`)

// fingerprint tells whether a file has changed. Times would not: a plan can set them.
type fingerprint struct {
	mode    fs.FileMode
	size    int64
	content [sha256.Size]byte
	target  string
}

// Snapshot is the code folder as it was before init.
type Snapshot struct {
	layout.Paths
	exported map[string]fingerprint
}

// Pack packs what init and plan have added since the snapshot. It refuses a change to a committed file.
func (s *Snapshot) Pack(unit []byte) (Artifacts, error) {
	names, err := s.newNames()
	if err != nil {
		return Artifacts{}, err
	}
	private, err := s.homeAndTempNames()
	if err != nil {
		return Artifacts{}, err
	}
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	entries := tar.NewWriter(zipped)
	var used budget
	if unit != nil {
		if err := packUnit(entries, unit, &used); err != nil {
			return Artifacts{}, err
		}
	}
	for _, name := range slices.Concat(names, private) {
		if err := s.pack(entries, name, &used); err != nil {
			return Artifacts{}, err
		}
	}
	if err := errors.Join(entries.Close(), zipped.Close()); err != nil {
		return Artifacts{}, err
	}
	return ReadArtifacts(archive.Bytes())
}

// TakeSnapshot reads the code folder. It shows the content of each small file to peek, which saves a second reading.
func TakeSnapshot(paths layout.Paths, peek func(name string, content []byte)) (*Snapshot, error) {
	s, buffer := &Snapshot{paths, map[string]fingerprint{}}, make([]byte, 32<<10)
	err := s.walkCode(func(name string) (err error) {
		s.exported[name], err = s.fingerprint(name, buffer)
		// The buffer still holds all of a small file.
		if size := s.exported[name].size; size < int64(len(buffer)) {
			peek(name, buffer[:size])
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return s, nil
}

// newNames lists what to pack, folders before their contents.
func (s *Snapshot) newNames() ([]string, error) {
	var names []string
	unseen, buffer := maps.Clone(s.exported), make([]byte, 32<<10)
	err := s.walkCode(func(name string) error {
		before, tracked := unseen[name]
		delete(unseen, name)
		if !tracked || name == s.InRepo(layout.LockFile) {
			names = append(names, name)
			return checkPackable(s.Paths, name)
		}
		// A sparse file can be grown at once to a size that takes hours to hash.
		if info, err := os.Lstat(filepath.Join(layout.CodeDir(s.Root), name)); err == nil && info.Mode().IsRegular() && info.Size() != before.size {
			return trackedFileChanged(name)
		}
		now, err := s.fingerprint(name, buffer)
		if err == nil && now != before {
			return trackedFileChanged(name)
		}
		return err
	})
	if delete(unseen, s.InRepo(layout.LockFile)); err == nil && len(unseen) > 0 {
		err = trackedFileChanged(slices.Min(slices.Collect(maps.Keys(unseen))))
	}
	return names, err
}

func trackedFileChanged(name string) error {
	return diag.Errorf(diag.Place{File: name}, "the plan changed or removed this committed file, so the apply would not run the commit").
		WithFix("Write to a path that is not committed, or remove this file from git.")
}

// checkPackable refuses a name that may not go from a plan to its apply.
func checkPackable(s layout.Paths, name string) error {
	switch {
	case layout.Within(name, s.InRepo(tfcode.ModulesDir)):
		return nil
	case name == s.InRepo(layout.DataDir), s.IsEnginesOwn(name), name == s.InRepo(layout.ErroredState):
		return diag.Errorf(diag.Place{File: name}, "the plan made a file that belongs to the engine").WithFix("Write it under another name.")
	case configurationName.MatchString(name):
		return diag.Errorf(diag.Place{File: name}, "the plan made a configuration file, which no reviewer saw").
			WithFix("Commit the file, or write it under another extension.")
	}
	return nil
}

// walkCode visits the code folder in order, following no link. It leaves out what is the engine's own,
// and the modules' git folders, which differ between two clones.
func (s *Snapshot) walkCode(visit func(name string) error) error {
	code, data, modules := layout.CodeDir(s.Root), s.InRepo(layout.DataDir), s.InRepo(tfcode.ModulesDir)
	return filepath.WalkDir(code, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || file == code {
			return err
		}
		name := file[len(code)+1:]
		leftOut := path.Dir(name) == data && s.IsEnginesOwn(name) || entry.Name() == ".git" && layout.Within(name, modules)
		switch {
		case leftOut && entry.IsDir():
			return fs.SkipDir
		case leftOut, name == data && entry.IsDir():
			return nil
		}
		return visit(name)
	})
}

func (s *Snapshot) fingerprint(name string, buffer []byte) (fingerprint, error) {
	file := filepath.Join(layout.CodeDir(s.Root), name)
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
func (s *Snapshot) pack(entries *tar.Writer, name string, used *budget) error {
	file := filepath.Join(layout.CodeDir(s.Root), name)
	h, err := headerOf(name, file)
	if err != nil {
		return err
	}
	if err := used.take(h); err != nil {
		return err
	}
	if h.Typeflag == tar.TypeReg && name == s.InRepo(tfcode.ManifestFile) {
		return packManifest(entries, h, file)
	}
	if err := entries.WriteHeader(h); err != nil || h.Size == 0 {
		return err
	}
	return copyFile(entries, file, h.Size, nil)
}

func packUnit(entries *tar.Writer, unit []byte, used *budget) error {
	h := &tar.Header{Name: unitEntry, Mode: 0o644, Typeflag: tar.TypeReg, Size: int64(len(unit))}
	if err := errors.Join(used.take(h), entries.WriteHeader(h)); err != nil {
		return err
	}
	_, err := entries.Write(unit)
	return err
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
	sorted, err := SortManifest(source)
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

// SortManifest orders modules.json, which some versions of the engine write in random order.
func SortManifest(source []byte) ([]byte, error) {
	var manifest struct{ Modules []map[string]json.RawMessage }
	if err := json.Unmarshal(source, &manifest); err != nil {
		return nil, fmt.Errorf("read modules.json: %w", err)
	}
	slices.SortFunc(manifest.Modules, func(a, b map[string]json.RawMessage) int {
		return cmp.Compare(string(a["Key"]), string(b["Key"]))
	})
	return json.Marshal(manifest)
}
