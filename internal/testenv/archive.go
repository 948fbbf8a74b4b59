package testenv

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"testing"
)

// TarGz gives an archive that holds one program.
func TarGz(t testing.TB, name, content string) []byte {
	t.Helper()
	var archive bytes.Buffer
	packed := gzip.NewWriter(&archive)
	files := tar.NewWriter(packed)
	headerErr := files.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(content))})
	_, err := io.WriteString(files, content)
	if err := errors.Join(headerErr, err, files.Close(), packed.Close()); err != nil {
		t.Fatal(err)
	}
	return archive.Bytes()
}
