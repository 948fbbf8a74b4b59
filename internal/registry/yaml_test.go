package registry

import (
	"strings"
	"testing"
)

func TestMarkdownFenceIsNamed(t *testing.T) {
	_, found := Load(write(t, map[string]string{"registry.yaml": "```yaml\n" + head + "```\n"}))
	if !strings.Contains(found.String(), "Markdown") {
		t.Errorf("got %q", found)
	}
}
