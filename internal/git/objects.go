package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
)

// MaxFileSize is the most that a Tree reads into memory, and the most that GitHub accepts. Export has no limit.
const MaxFileSize = 100 << 20

// ErrTooLarge is the error for a file over MaxFileSize.
var ErrTooLarge = fmt.Errorf("the file is over the limit of %d MiB", MaxFileSize>>20)

// objectReader holds the repository's one long-lived `git cat-file --batch`, which starts at the first read.
type objectReader struct {
	mu      sync.Mutex
	cmd     *exec.Cmd
	request io.WriteCloser
	answer  *bufio.Reader
	broken  error // Once set, requests and answers may be out of step.
}

// withBlob hands one blob's size and content to use.
func (r *Repo) withBlob(hash Hash, use func(size int64, content io.Reader) error) error {
	o := &r.objects
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.cmd == nil && o.broken == nil {
		// fs.FS passes no context. Close ends the process.
		o.broken = o.start(r.command(context.Background(), "cat-file", "--batch"))
	}
	if o.broken == nil {
		_, o.broken = io.WriteString(o.request, string(hash)+"\n")
	}
	if o.broken != nil {
		return o.broken
	}
	var useErr error
	o.broken = nextBlob(o.answer, hash, func(size int64, content io.Reader) { useErr = use(size, content) })
	return errors.Join(o.broken, useErr)
}

func (o *objectReader) start(cmd *exec.Cmd) error {
	request, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	answer, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	o.cmd, o.request, o.answer = cmd, request, bufio.NewReaderSize(answer, 64<<10)
	return nil
}

func (o *objectReader) close() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.broken = fs.ErrClosed
	cmd := o.cmd
	if cmd == nil {
		return nil
	}
	o.cmd = nil
	closeErr := o.request.Close()
	_, drainErr := io.Copy(io.Discard, o.answer)
	return errors.Join(closeErr, drainErr, cmd.Wait())
}

// whenAbsent says what to do about a blob that a partial clone lacks.
type whenAbsent bool

const (
	failIfAbsent whenAbsent = false
	skipAbsent   whenAbsent = true
)

var errMissing = errors.New("it is missing")

// streamBlobs hands each blob to use, in order. It asks for all at once, which spares a round trip for each.
func (r *Repo) streamBlobs(ctx context.Context, hashes []Hash, absent whenAbsent, use func(index int, content io.Reader) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	cmd := r.command(ctx, "cat-file", "--batch", "--buffer")
	cmd.Stdin = requests(hashes)
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	answer := bufio.NewReaderSize(stdout, 64<<10)
	for index, hash := range hashes {
		var useErr error
		readErr := nextBlob(answer, hash, func(_ int64, content io.Reader) { useErr = use(index, content) })
		if errors.Is(readErr, errMissing) && absent == skipAbsent {
			continue
		}
		if readErr != nil || useErr != nil {
			err := errors.Join(ctx.Err(), readErr, useErr)
			cancel()
			_ = cmd.Wait() // It can only say that it was killed.
			return err
		}
	}
	return cmd.Wait()
}

// minFilesPerReader is the fewest files that are worth a git process of their own to read.
const minFilesPerReader = 2000

// ReadEach hands the content of each file to use, from a stream for each core, so calls overlap. The bytes are valid only
// during the call. It skips a file of more than limit bytes, and one that the clone lacks.
func (t *Tree) ReadEach(ctx context.Context, files []Entry, limit int64, use func(index int, content []byte)) error {
	hashes := make([]Hash, len(files))
	for i, file := range files {
		hashes[i] = file.Hash
	}
	var readers errgroup.Group
	share := max(minFilesPerReader, len(files)/runtime.GOMAXPROCS(0)+1)
	for first := 0; first < len(hashes); first += share {
		readers.Go(func() error {
			var buffer bytes.Buffer
			return t.repo.streamBlobs(ctx, hashes[first:min(first+share, len(hashes))], skipAbsent, func(index int, content io.Reader) error {
				buffer.Reset()
				size, err := buffer.ReadFrom(io.LimitReader(content, limit+1))
				if err == nil && size <= limit {
					use(first+index, buffer.Bytes())
				}
				return err
			})
		})
	}
	return readers.Wait()
}

func requests(hashes []Hash) io.Reader {
	var lines strings.Builder
	for _, hash := range hashes {
		lines.WriteString(string(hash))
		lines.WriteByte('\n')
	}
	return strings.NewReader(lines.String())
}

// nextBlob reads one answer of cat-file, and skips whatever use leaves unread.
func nextBlob(answer *bufio.Reader, hash Hash, use func(size int64, content io.Reader)) error {
	header, err := answer.ReadString('\n')
	if err != nil {
		return fmt.Errorf("git cat-file ended before blob %s: %w", hash, err)
	}
	header = strings.TrimSuffix(header, "\n")
	if header == string(hash)+" missing" {
		return fmt.Errorf("git cat-file cannot read blob %s: %w", hash, errMissing)
	}
	digits, ok := strings.CutPrefix(header, string(hash)+" blob ")
	size, err := strconv.ParseInt(digits, 10, 64)
	if !ok || err != nil {
		return fmt.Errorf("git cat-file cannot read blob %s: it answered %q", hash, header)
	}
	content := &io.LimitedReader{R: answer, N: size}
	use(size, content)
	if _, err := answer.Discard(int(content.N) + len("\n")); err != nil {
		return fmt.Errorf("git cat-file ended inside blob %s: %w", hash, err)
	}
	return nil
}

func (r *Repo) readBlob(hash Hash) (data []byte, err error) {
	err = r.withBlob(hash, func(size int64, content io.Reader) error {
		if size > MaxFileSize {
			return ErrTooLarge
		}
		data = make([]byte, size)
		_, err := io.ReadFull(content, data)
		return err
	})
	return data, err
}
