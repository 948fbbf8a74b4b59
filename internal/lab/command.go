package lab

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
)

// command is a parsed line: a step, or an expectation that may be negated.
type command struct {
	step        *step
	expectation *expectation
	negated     bool
	args        arguments
}

// arguments holds a line's words under their names in its form. A fixed word is under itself.
type arguments map[string][]string

func (a arguments) has(name string) bool { return len(a[name]) > 0 }

func (a arguments) word(name string) string { return strings.Join(a[name], " ") }

// number reads a word that matching has already found to be a number.
func (a arguments) number(name string) int {
	n, _ := strconv.Atoi(a.word(name))
	return n
}

// Do runs one step to its end, or checks one expectation.
func (l *Lab) Do(ctx context.Context, line string) error {
	c, err := parseCommand(line, l.files)
	if err != nil {
		return err
	}
	if c.step != nil {
		l.beginStep()
		return c.step.run(l, ctx, c.args)
	}
	holds, seen, err := c.expectation.check(l, c.args)
	if err != nil {
		return err
	}
	if holds == c.negated {
		return &Unmet{Seen: seen}
	}
	return nil
}

// Unmet is an expectation that does not hold.
type Unmet struct {
	// Seen says what the stand-ins saw instead.
	Seen string
}

func (u *Unmet) Error() string { return "does not hold: " + u.Seen }

func parseCommand(line string, files Files) (command, error) {
	words, err := splitWords(line)
	if err != nil {
		return command{}, err
	}
	var c command
	if c.negated = len(words) > 0 && words[0] == "!"; c.negated {
		words = words[1:]
	}
	for i := range expectations {
		if args, ok := match(expectations[i].form, words); ok {
			c.expectation, c.args = &expectations[i], args
			return c, nil
		}
	}
	for i := range steps {
		if args, ok := match(steps[i].form, words); ok {
			c.step, c.args = &steps[i], args
			return c, c.checkStep(files)
		}
	}
	return c, misfit(words)
}

func (c command) checkStep(files Files) error {
	if c.negated {
		return diag.Errorf(diag.Place{}, "a step cannot be negated").WithFix("put ! only before expect.")
	}
	if folder := c.args.word("FOLDER"); c.args.has("FOLDER") && len(files.Folder(folder)) == 0 {
		return diag.Errorf(diag.Place{}, "the scenario has no folder %q", folder).
			WithFix("add a file to it, such as `-- %s/envs/prod/main.tf --`.", folder)
	}
	return nil
}

// misfit explains a line that has no form: by the forms that start like it, else by all.
func misfit(words []string) error {
	var forms, names []string
	for _, s := range steps {
		forms = append(forms, s.form)
	}
	for _, e := range expectations {
		forms = append(forms, e.form)
	}
	for _, form := range forms {
		names = append(names, strings.Fields(form)[0])
	}
	for length := min(len(words), 2); length > 0; length-- {
		start := strings.Join(words[:length], " ") + " "
		alike := slices.DeleteFunc(slices.Clone(forms), func(form string) bool { return !strings.HasPrefix(form+" ", start) })
		if len(alike) > 0 {
			return diag.Errorf(diag.Place{}, "cannot read %q", strings.Join(words, " ")).
				WithFix("write `%s`. Put text that has spaces in single quotes.", strings.Join(alike, "` or `"))
		}
	}
	return diag.Errorf(diag.Place{}, "unknown step %q", strings.Join(words, " ")).
		WithFix("start the line with one of: %s.", strings.Join(slices.Compact(names), ", "))
}

// placeholders restrict some of the upper-case words of a form. The others take any word.
var placeholders = map[string]*regexp.Regexp{
	"PR":     regexp.MustCompile(`^[1-9]\d{0,8}$`),
	"N":      regexp.MustCompile(`^\d{1,9}$`),
	"STATUS": regexp.MustCompile(`^[2-5]\d\d$`),
	"USER":   regexp.MustCompile(`^[\w.-]+(\[bot\])?$`),
}

// match fits words to a form, in which a|b is a choice, NAME is a placeholder and NAME... takes the rest.
func match(form string, words []string) (arguments, bool) {
	args := arguments{}
	for part := range strings.FieldsSeq(form) {
		if name, isRest := strings.CutSuffix(part, "..."); isRest {
			args[name] = words
			return args, true
		}
		if len(words) == 0 || !fits(part, words[0]) {
			return nil, false
		}
		if part != strings.ToUpper(part) {
			args[words[0]] = words[:1]
		}
		args[part], words = words[:1], words[1:]
	}
	return args, len(words) == 0
}

func fits(part, word string) bool {
	if pattern, ok := placeholders[part]; ok {
		return pattern.MatchString(word)
	}
	return part == strings.ToUpper(part) || slices.Contains(strings.Split(part, "|"), word)
}

// splitWords splits a line as testscript does: single quotes keep text together, two of them inside quotes stand for
// one, and # starts a comment.
func splitWords(line string) ([]string, error) {
	var words []string
	var word strings.Builder
	inWord, quoted := false, false
	for i := 0; i < len(line) && (quoted || line[i] != '#'); i++ {
		switch c := line[i]; {
		case quoted && strings.HasPrefix(line[i:], "''"):
			word.WriteByte(c)
			i++
		case c == '\'':
			inWord, quoted = true, !quoted
		case quoted || (c != ' ' && c != '\t'):
			word.WriteByte(c)
			inWord = true
		case inWord:
			words, inWord = append(words, word.String()), false
			word.Reset()
		}
	}
	if quoted {
		return nil, errors.New("a quote is not closed")
	}
	if inWord {
		words = append(words, word.String())
	}
	return words, nil
}

func listed(items []string) string {
	if len(items) == 0 {
		return "none"
	}
	return fmt.Sprintf("[%s]", strings.Join(items, ", "))
}
