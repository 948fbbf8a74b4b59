// Command pictures plays the demo, and has Chromium draw its last comment and its status page for the README.
package main

import (
	"bytes"
	"context"
	_ "embed" // For the page.
	"errors"
	"fmt"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldhtml "github.com/yuin/goldmark/renderer/html"

	"github.com/rpp-project/rpp/examples"
	"github.com/rpp-project/rpp/internal/lab"
)

//go:embed comment.html
var commentPage string

func main() {
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	comment, status, err := play(ctx)
	if err != nil {
		return err
	}
	page, err := asOnGitHub(comment)
	if err != nil {
		return err
	}
	return errors.Join(draw(ctx, page, "comment.png", "900,696"), draw(ctx, status, "status.png", "1300,610"))
}

func play(ctx context.Context) (comment, status string, err error) {
	scenario, problems := lab.Parse(examples.DemoName, examples.Demo)
	if problems.HasErrors() {
		return "", "", problems[0]
	}
	rpp, err := filepath.Abs("bin/rpp")
	if err != nil {
		return "", "", err
	}
	l, err := lab.Start(ctx, scenario.Files, lab.Options{RPP: rpp})
	if err != nil {
		return "", "", err
	}
	defer func() { err = errors.Join(err, l.Close()) }()
	for _, line := range append(scenario.Lines, lab.Line{Text: "run status --format html"}) {
		if err := l.Do(ctx, line.Text); err != nil {
			return "", "", line.Locate(err)
		}
		for _, written := range l.LastStep().Comments() {
			comment = written.Body
		}
	}
	status, err = l.Output()
	return comment, status, err
}

var alert = regexp.MustCompile(`\[!([A-Z])([A-Z]+)\]`)

func asOnGitHub(markdown string) (string, error) {
	var body bytes.Buffer
	err := goldmark.New(goldmark.WithExtensions(extension.Table), goldmark.WithRendererOptions(goldhtml.WithUnsafe())).Convert([]byte(markdown), &body)
	titled := alert.ReplaceAllStringFunc(body.String(), func(mark string) string {
		return `<b class="alert">` + html.EscapeString(mark[2:3]+strings.ToLower(mark[3:len(mark)-1])) + "</b>"
	})
	return strings.Replace(commentPage, "<!-- comment -->", titled, 1), err
}

func draw(ctx context.Context, page, name, size string) (err error) {
	dir, err := os.MkdirTemp("", "rpp-pictures-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	file := filepath.Join(dir, "page.html")
	if err := os.WriteFile(file, []byte(page), 0o600); err != nil {
		return err
	}
	// Chromium's own sandbox does not start in a container, and it is given only rpp's pages and no host.
	output, err := exec.CommandContext(ctx, "chromium", "--headless", "--no-sandbox", "--user-data-dir="+dir, "--host-resolver-rules=MAP * ~NOTFOUND",
		"--disable-background-networking", "--hide-scrollbars", "--force-device-scale-factor=1.5", "--window-size="+size,
		"--screenshot="+filepath.Join("docs", "pictures", name), "file://"+file).CombinedOutput()
	if err != nil {
		return fmt.Errorf("chromium: %w\n%s", err, output)
	}
	return nil
}
