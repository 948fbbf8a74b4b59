package tfcode

import (
	"errors"
	"io/fs"
	"path"
	"strings"
)

// maxLinks is how many links Linux follows in one path.
const maxLinks = 40

// The reasons that a path is not followed.
var (
	ErrOutside      = errors.New("it leads out of the repository")
	ErrAbsoluteLink = errors.New("it goes through a link to an absolute path")
	ErrLinkCycle    = errors.New("it goes through a cycle of links")
)

// Index is a file system that can tell at once whether a path has no link in it, and then whether it exists.
type Index interface {
	Find(name string) (exists, linkFree bool)
}

// Resolve follows the links in a path as the kernel would, so ".." leaves the folder that a link led to.
// It gives the real path, and the real path of each link on the way.
//
// When a part is missing, the error is fs.ErrNotExist and the path is where the file would be.
// The links are given with every error.
func Resolve(fsys fs.FS, name string) (resolved string, links []string, err error) {
	if path.IsAbs(name) {
		return "", nil, ErrOutside
	}
	if index, has := fsys.(Index); has && fs.ValidPath(name) {
		if exists, linkFree := index.Find(name); linkFree && exists {
			return name, nil, nil
		} else if linkFree {
			return name, nil, fs.ErrNotExist
		}
	}
	resolved, isDir := ".", true
	for rest := name; rest != ""; {
		var part string
		part, rest, _ = strings.Cut(rest, "/")
		if part == ".." && resolved == "." {
			return "", links, ErrOutside
		}
		next := path.Join(resolved, part)
		if !isDir {
			return path.Join(next, rest), links, fs.ErrNotExist
		}
		if part == "" || part == "." || part == ".." {
			resolved = next
			continue
		}
		info, err := fs.Lstat(fsys, next)
		if err != nil {
			return path.Join(next, rest), links, err
		}
		if info.Mode()&fs.ModeSymlink == 0 {
			resolved, isDir = next, info.IsDir()
			continue
		}
		if links = append(links, next); len(links) > maxLinks {
			return "", links, ErrLinkCycle
		}
		target, err := fs.ReadLink(fsys, next)
		if err != nil {
			return "", links, err
		}
		if path.IsAbs(target) {
			return "", links, ErrAbsoluteLink
		}
		rest = target + "/" + rest
	}
	return resolved, links, nil
}
