package e2e

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
)

// project is the checkout.
var project = os.DirFS("..")

func read(t *testing.T, name string) string {
	t.Helper()
	data, err := fs.ReadFile(project, name)
	check(t, err)
	return string(data)
}

func pages(t *testing.T) []string {
	t.Helper()
	top, err := fs.Glob(project, "*.md")
	check(t, err)
	manual, err := fs.Glob(project, "docs/*.md")
	check(t, err)
	return append(top, manual...)
}

func TestTheThreatModelNamesRealTests(t *testing.T) {
	t.Parallel()
	exists := map[string]bool{}
	check(t, fs.WalkDir(project, ".", func(name string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(name, "_test.go") {
			pkg := strings.TrimPrefix(path.Base(path.Dir(name))+".", "test.")
			for _, match := range regexp.MustCompile(`(?m)^func (Test\w+)`).FindAllStringSubmatch(read(t, name), -1) {
				exists[pkg+match[1]] = true
			}
		}
		exists[strings.TrimSuffix(strings.TrimPrefix(name, "test/"), ".txtar")] = true
		return err
	}))
	for _, match := range regexp.MustCompile("`((?:\\w+\\.)?Test\\w+|scenarios/[\\w-]+)`").FindAllStringSubmatch(read(t, "docs/security.md"), -1) {
		if !exists[match[1]] {
			t.Errorf("docs/security.md names %s, which does not exist", match[1])
		}
	}
}

func TestLinksBetweenPages(t *testing.T) {
	t.Parallel()
	link, heading, dropped := regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`), regexp.MustCompile(`(?m)^#+ (.*)`), regexp.MustCompile(`[^\w -]`)
	for _, page := range pages(t) {
		if strings.HasPrefix(page, "docs/") && !strings.Contains(read(t, "README.md"), "("+page+")") {
			t.Errorf("README.md does not list %s", page)
		}
		for _, match := range link.FindAllStringSubmatch(read(t, page), -1) {
			target := page
			if match[1] != "" {
				target = path.Join(path.Dir(page), match[1])
			}
			_, err := fs.Stat(project, target)
			found := err == nil && match[2] == ""
			if err == nil && !found {
				for _, title := range heading.FindAllStringSubmatch(read(t, target), -1) {
					found = found || strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-") == match[2]
				}
			}
			if !found {
				t.Errorf("%s: the link %s leads nowhere", page, match[0])
			}
		}
	}
}

func TestTheManualStaysShort(t *testing.T) {
	t.Parallel()
	words := 0
	for _, page := range pages(t) {
		words += len(strings.Fields(read(t, page)))
	}
	if count := len(pages(t)); count > 20 || words > 24_000 {
		t.Errorf("the manual has %d pages and %d words; move detail beside the code", count, words)
	}
}
