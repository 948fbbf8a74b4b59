package tfcode

import (
	"crypto/sha256"
	"sync"
	"sync/atomic"

	"github.com/rpp-project/rpp/internal/diag"
)

// A generation's size is in bytes of source. A syntax tree takes some thirty times as much, and two generations are kept.
const (
	workspaceGeneration  = 768 << 10
	repositoryGeneration = 24 << 20
)

type sourceKey struct {
	path string
	sum  [sha256.Size]byte
}

type parsedFile struct {
	file     *File
	problems diag.List
}

// recentFiles remembers what was parsed last, since each check reads a workspace's code for itself, and
// workspaces share modules. Nobody may change a File.
type recentFiles struct {
	mu         sync.Mutex
	young, old map[sourceKey]parsedFile
	youngSize  int
	// generation is the size at which the young become the old.
	generation atomic.Int64
}

var recent recentFiles

// KeepRepository is for a command that reads every workspace, and would otherwise parse each file several times.
func KeepRepository() { recent.generation.Store(repositoryGeneration) }

func (r *recentFiles) parsed(path string, src []byte, parse func() parsedFile) parsedFile {
	generationSize := int(max(r.generation.Load(), workspaceGeneration))
	if len(src) > generationSize/2 {
		return parse()
	}
	key := sourceKey{path, sha256.Sum256(src)}
	r.mu.Lock()
	found, isYoung := r.young[key]
	aged, isOld := r.old[key]
	r.mu.Unlock()
	if isYoung {
		return found
	}
	if found = aged; !isOld {
		found = parse()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	size := len(src) + len(path)
	if r.youngSize += size; r.young == nil || r.youngSize > generationSize {
		r.old, r.young, r.youngSize = r.young, map[sourceKey]parsedFile{}, size
	}
	r.young[key] = found
	return found
}
