package planfile

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/engine/layout"
)

// maxEntries limits a plan's artifacts, as layout.MaxBytes does.
const maxEntries = 200_000

// Artifacts are what a plan needs beside the commit.
type Artifacts struct {
	// Archive is a tar.gz, with names relative to the repository. Those of HOME and TMPDIR start with "../".
	Archive []byte
	// Hash covers the names, kinds, executable bits and contents, and not the compression.
	Hash string
	// Unit is the root that a Terragrunt unit came to, or nil.
	Unit []byte
}

// unitEntry is outside the repository, so no file has its name.
const unitEntry = "../unit.json"

// ReadArtifacts checks a stored archive and works out its hash again.
func ReadArtifacts(archive []byte) (Artifacts, error) {
	sum := sha256.New()
	var unit bytes.Buffer
	err := eachEntry(archive, func(h *tar.Header, content io.Reader) error {
		sum.Write(fmt.Appendf(nil, "%q %c %o %q %d\n", h.Name, h.Typeflag, h.Mode, h.Linkname, h.Size))
		if h.Name == unitEntry {
			content = io.TeeReader(content, &unit)
		}
		_, err := io.Copy(sum, content)
		return err
	})
	if err != nil {
		return Artifacts{}, fmt.Errorf("read the plan's files: %w", err)
	}
	return Artifacts{Archive: archive, Hash: hex.EncodeToString(sum.Sum(nil)), Unit: unit.Bytes()}, nil
}

func eachEntry(archive []byte, visit func(*tar.Header, io.Reader) error) error {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return err
	}
	var used budget
	for entries := tar.NewReader(unzipped); ; {
		h, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		known := h.Typeflag == tar.TypeReg || h.Typeflag == tar.TypeDir || h.Typeflag == tar.TypeSymlink
		if _, name := layout.SplitHomeOrTemp(h.Name); !known || !fs.ValidPath(name) && name != unitEntry {
			return fmt.Errorf("%q is not a file, folder or link inside the repository", h.Name)
		}
		if err := used.take(h); err != nil {
			return err
		}
		if err := visit(h, entries); err != nil {
			return err
		}
	}
}

type budget struct{ entries, bytes int64 }

func (b *budget) take(h *tar.Header) error {
	if b.entries == maxEntries || h.Size > layout.MaxBytes-b.bytes {
		return diag.Errorf(diag.Place{File: h.Name}, "the modules and files of this plan exceed 1 GiB or %d entries", maxEntries).
			WithFix("Build large artefacts before the plan, and refer to them in S3.")
	}
	b.entries++
	b.bytes += h.Size
	return nil
}
