package docs

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/render"
)

func TestEachCodeHasItsRowInTheCommentsOwnWords(t *testing.T) {
	source, err := os.ReadFile("../internal/gate/refusal.go")
	if err != nil {
		t.Fatal(err)
	}
	codes := regexp.MustCompile(`Code = "(.+)"`).FindAllSubmatch(source, -1)
	_, table, _ := strings.Cut(string(ForDevelopers), "| Code |")
	table, _, _ = strings.Cut(strings.ToLower(table), "\n\n")
	if rows := strings.Count(table, "\n| `"); rows != len(codes) {
		t.Errorf("the page has %d codes, and rpp %d", rows, len(codes))
	}
	for _, match := range codes {
		turn := gate.Turns[gate.Code(match[1])]
		if turn == "" || !regexp.MustCompile("(?m)^\\| `"+string(match[1])+"` \\|.*\\| "+regexp.QuoteMeta(string(turn))).MatchString(table) {
			t.Errorf("the row of %s does not say %q", match[1], turn)
		}
	}
}

func TestThePageHasEachCommandOfTheHelp(t *testing.T) {
	commands := regexp.MustCompile("\\| `rpp \\w+").FindAllString(render.Help(render.Links{}, records.Run{}), -1)
	for _, command := range commands {
		if !strings.Contains(string(ForDevelopers), command) {
			t.Errorf("there is no row for %s", command)
		}
	}
	if len(commands) == 0 {
		t.Error("the help lists no command")
	}
}

func TestThePageLinksToNoOther(t *testing.T) {
	if link := regexp.MustCompile(`\]\([^#].*`).Find(ForDevelopers); link != nil {
		t.Errorf("%s would lead nowhere in a central repository", link)
	}
}
