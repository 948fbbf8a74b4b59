package render

import (
	"regexp"
	"strings"

	"github.com/rpp-project/rpp/internal/plaintext"
)

var (
	legend = regexp.MustCompile(`\A\s*(?:Terraform|OpenTofu) used the selected providers(?:.+\n)+\n(?:(?:Terraform|OpenTofu) will perform the following actions:\n)?`)
	// A quoted string that holds these words ends with its quote.
	heredocStart = regexp.MustCompile(`<<-EOT(?: #[^"]*)?$`)
)

// signWidth is a sign and the space after it.
const signWidth = len("+ ")

// asDiff moves each line's sign to the margin, where GitHub colours it, and drops the legend.
//
// In a multi-line string only the column tells a sign from content, such as a YAML list's dash or the word EOT:
//
//	~ text = <<-EOT
//	      - content
//	    + - added content
//	  EOT
func asDiff(plan string) string {
	// Other escapes are spelt out: they are part of a value, and a terminal's title could hide a whole command.
	plan = spellOutUnseen(plaintext.WithoutColours(plan))
	var diff strings.Builder
	// stringAt is the column of the open string's name and of its closing EOT, or 0.
	stringAt := 0
	for line := range strings.Lines(legend.ReplaceAllString(plan, "")) {
		bare := strings.TrimLeft(strings.TrimSuffix(line, "\n"), " ")
		column := len(line) - len(strings.TrimLeft(line, " "))
		if bare != "" && column <= stringAt {
			stringAt = 0
		}
		if column > 0 && startsWithSign(bare) && (stringAt == 0 || column == stringAt+signWidth) {
			line = strings.Replace(bare[:1], "~", "!", 1) + line[:column] + line[column+1:]
			column += signWidth
		}
		if stringAt == 0 && strings.Contains(bare, "<<-EOT") && heredocStart.MatchString(bare) {
			stringAt = column
		}
		diff.WriteString(line)
	}
	return diff.String()
}

func startsWithSign(text string) bool {
	sign, _, _ := strings.Cut(text, " ")
	return sign == "+" || sign == "-" || sign == "~"
}
