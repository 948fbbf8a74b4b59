package gate

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/rpp-project/rpp/internal/change"
)

// This file reads what some commands take beside workspace names: addresses, and an emergency's reason.

const (
	maxAddresses    = 50
	maxAddressBytes = 1000
	maxReasonBytes  = 2000

	replaceUsage   = "Write `rpp replace WORKSPACE ADDRESS...` on one line, with each address as a plan shows it, as in `module.a[\"x\"].aws_instance.b[0]`."
	destroyUsage   = "Write `rpp destroy WORKSPACE`, which plans to delete all that the workspace holds. To delete a part, remove that part's code."
	emergencyUsage = "Write `rpp emergency WORKSPACE...`, and the reason on the next lines."
)

// quotedKey is an instance's key. Phones curl its quotes.
var quotedKey = regexp.MustCompile(`\[ *(?:"((?:[^"\\]|\\.)*)"|[“”„"]((?:[^\\]|\\.)*?)[“”"]) *\]`)

// addressWords splits a line as any command is split, but leaves its case and its quoted keys as they are.
func addressWords(line string) []string {
	var keys []string
	line = quotedKey.ReplaceAllStringFunc(line, func(key string) string {
		keys = append(keys, quotedKey.ReplaceAllString(key, `["$1$2"]`))
		return fmt.Sprintf(`["%d"]`, len(keys)-1)
	})
	words := typedLine(strings.TrimSpace(line)).words()
	for i, word := range words {
		// Single quotes come with an address that was copied from a shell.
		words[i] = quotedKey.ReplaceAllStringFunc(strings.Trim(word, "'‘’"), func(mark string) string {
			if n, err := strconv.Atoi(strings.Trim(mark, `["]`)); err == nil && n >= 0 && n < len(keys) {
				return keys[n]
			}
			return mark
		})
	}
	return words
}

// addressesOn reads what follows `rpp replace WORKSPACE`.
func addressesOn(line string) ([]change.Address, Refusals) {
	words := addressWords(line)
	words = words[min(len(words), 3):]
	if len(words) == 0 || len(words) > maxAddresses {
		return nil, Refuse(BadCommand, fmt.Sprintf("`rpp replace` takes one workspace, and from 1 to %d addresses.", maxAddresses), replaceUsage)
	}
	var addresses []change.Address
	for _, word := range words {
		address, ok := change.ParseAddress(word[:min(len(word), maxAddressBytes)])
		if !ok || len(word) > maxAddressBytes {
			return nil, Refuse(BadCommand, fmt.Sprintf("%.80q is not a resource's address, and no option or other word is passed to Terraform.", word), replaceUsage)
		}
		addresses = append(addresses, address)
	}
	return slices.Compact(slices.Sorted(slices.Values(addresses))), nil
}

// holdsOnlyAddresses reports whether a later line goes on with a list of addresses.
func (l typedLine) holdsOnlyAddresses() bool {
	words := addressWords(listMark.ReplaceAllString(string(l), ""))
	return len(words) > 0 && !slices.ContainsFunc(words, func(word string) bool {
		_, ok := change.ParseAddress(word[:min(len(word), maxAddressBytes)])
		return !ok || !strings.Contains(word, "_")
	})
}

// reasonIn gives the text after an emergency's first line.
func reasonIn(lines []string, isWorkspace IsWorkspace) (string, Refusals) {
	reason := strings.TrimSpace(strings.Join(lines, "\n"))
	// Names alone belong to the command, and explain nothing.
	explains := slices.ContainsFunc(typedLine(strings.ToLower(reason)).words(), func(word string) bool {
		return !isWorkspace(word) && !codeFence.MatchString(word) && strings.ContainsFunc(word, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
	})
	if !explains {
		return "", Refuse(BadCommand, "An emergency needs a reason, which the owners are told.", emergencyUsage)
	}
	if len(reason) > maxReasonBytes {
		reason = strings.ToValidUTF8(reason[:maxReasonBytes], "") + "…"
	}
	return reason, nil
}
