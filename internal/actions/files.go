package actions

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"
)

// SummaryLimit is the size in bytes at which GitHub drops a step's whole summary.
const SummaryLimit = 1 << 20

const summaryCutNotice = "\n\nThe summary stops here: GitHub takes 1 MiB from a step.\n"

var outputName = regexp.MustCompile(`^[A-Za-z_][\w-]*$`)

// SetOutput sets an output of the step. No value can end itself early and set another: it cannot know the delimiter.
func (r *Runner) SetOutput(name, value string) error {
	if !outputName.MatchString(name) {
		return fmt.Errorf("%q cannot be the name of an output", name)
	}
	delimiter := "rpp_" + rand.Text()
	if err := appendTo(r.outputFile, name+"<<"+delimiter+"\n"+value+"\n"+delimiter+"\n"); err != nil {
		return fmt.Errorf("setting the output %s: %w", name, err)
	}
	return nil
}

// AddSummary adds to the job summary. What would pass SummaryLimit is cut at a line's end, with a notice. Nothing is
// added after a cut, which may have left a code fence open.
func (r *Runner) AddSummary(markdown string) error {
	if r.summaryFull {
		return nil
	}
	used, err := sizeOf(r.summaryFile)
	if err != nil {
		return fmt.Errorf("writing the job summary: %w", err)
	}
	markdown = endLine(markdown)
	if room := SummaryLimit - 1 - used - len(summaryCutNotice); len(markdown) > room {
		r.summaryFull = true
		if room < 0 {
			return nil
		}
		markdown = markdown[:strings.LastIndexByte(markdown[:room], '\n')+1] + summaryCutNotice
	}
	if err := appendTo(r.summaryFile, markdown); err != nil {
		return fmt.Errorf("writing the job summary: %w", err)
	}
	return nil
}

func endLine(text string) string { return strings.TrimSuffix(text, "\n") + "\n" }

func sizeOf(path string) (int, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	return int(info.Size()), nil
}

func appendTo(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
