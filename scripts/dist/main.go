// Command dist builds the release archives and their checksums. The same source and Go release give the same bytes.
package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/rpp-project/rpp/internal/version"
)

// maxSize is the most that rpp may take, since every job downloads it.
const maxSize = 30_000_000

// target is OS/ARCH.
type target string

func main() {
	out := flag.String("out", "dist", "the folder to write to")
	targets := flag.String("targets", "linux/amd64 linux/arm64 darwin/amd64 darwin/arm64", "the platforms to build for")
	flag.Parse()
	if err := run(context.Background(), *out, strings.Fields(*targets)); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out string, targets []string) error {
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	var sums []byte
	for _, platform := range targets {
		archive, err := target(platform).archive(ctx)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		name := fmt.Sprintf("rpp_%s_%s.tar.gz", version.Number, strings.ReplaceAll(platform, "/", "_"))
		if err := os.WriteFile(filepath.Join(out, name), archive, 0o644); err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive), name)
	}
	fmt.Printf("%s", sums)
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), sums, 0o644)
}

// build leaves out all that differs between two machines: paths, the state of the checkout, and the user's settings.
func (t target) build(ctx context.Context, dir string) error {
	system, architecture, _ := strings.Cut(string(t), "/")
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", dir, "./cmd/rpp", "./cmd/rpp-lab")
	cmd.Env = append(os.Environ(), "GOOS="+system, "GOARCH="+architecture, "CGO_ENABLED=0", "GOFLAGS=-mod=readonly", "GOAMD64=v1", "GOARM64=v8.0")
	cmd.Stderr = os.Stderr
	return cmd.Run()
}

func (t target) archive(ctx context.Context) (_ []byte, err error) {
	dir, err := os.MkdirTemp("", "rpp-dist-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err := t.build(ctx, dir); err != nil {
		return nil, err
	}
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	entries := tar.NewWriter(zipped)
	for _, file := range []struct {
		dir, name string
		mode      int64
	}{{".", "LICENSE", 0o644}, {dir, "rpp", 0o755}, {dir, "rpp-lab", 0o755}} {
		content, err := os.ReadFile(filepath.Join(file.dir, file.name))
		if err != nil {
			return nil, err
		}
		if file.name == "rpp" && len(content) > maxSize {
			return nil, fmt.Errorf("rpp has %d bytes, and the limit is %d", len(content), maxSize)
		}
		if err := entries.WriteHeader(&tar.Header{Name: file.name, Mode: file.mode, Size: int64(len(content)), ModTime: time.Unix(0, 0)}); err != nil {
			return nil, err
		}
		if _, err := entries.Write(content); err != nil {
			return nil, err
		}
	}
	err = errors.Join(entries.Close(), zipped.Close())
	return archive.Bytes(), err
}
