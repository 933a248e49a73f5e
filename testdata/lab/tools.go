package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// A bench is the files of one run of one tool.
type bench struct {
	urls string // the list, one a line
	dir  string // starts empty
}

func (b bench) output() string   { return filepath.Join(b.dir, "out.jsonl") }
func (b bench) database() string { return filepath.Join(b.dir, "sheaf.db") }

// commandLine gives the words that run a tool.
func commandLine(tool string, o *options, b bench) ([]string, error) {
	s, inFlight := &o.scenario, strconv.Itoa(concurrency)
	switch tool {
	case "sheaf":
		return append([]string{o.sheaf, "run", b.urls, "--db", b.database(), "--output", b.output(), "--format", s.format, "--render", s.render,
			"--concurrency", inFlight, "--per-host", strconv.Itoa(perHost), "--timeout", s.timeout.String(), "--quiet"}, o.sheafFlags...), nil
	case "colly":
		self, err := os.Executable()
		return []string{self, collyCommand, b.urls, b.output(), s.format, s.timeout.String()}, err
	case "curl":
		config, err := writeCurlConfig(b)
		return []string{o.curl, "--disable", "--config", config, "--silent", "--fail", "--compressed", "--retry", strconv.Itoa(tries - 1),
			"--max-time", fmt.Sprint(s.timeout.Seconds()), "--parallel", "--parallel-immediate",
			"--parallel-max", inFlight, "--parallel-max-host", strconv.Itoa(perHost)}, err
	case "mdream":
		return []string{"node", filepath.Join(o.node, "mdream.mjs"), b.urls, b.output(), inFlight}, nil
	case "playwright-networkidle", "playwright-selector":
		chromium, err := exec.LookPath("chromium")
		return []string{"node", filepath.Join(o.node, "playwright.mjs"), b.urls, b.output(), chromium, strings.TrimPrefix(tool, "playwright-")}, err
	}
	return nil, fmt.Errorf("%q is none of colly, curl, mdream, playwright-networkidle and playwright-selector", tool)
}

// writeCurlConfig gives each URL a file of its own.
func writeCurlConfig(b bench) (path string, err error) {
	list, err := os.ReadFile(b.urls)
	if err != nil {
		return "", err
	}
	var config bytes.Buffer
	for i, url := range bytes.Fields(list) {
		fmt.Fprintf(&config, "url = %q\noutput = %q\n", url, filepath.Join(b.dir, fmt.Sprint(i, ".page")))
	}
	path = filepath.Join(b.dir, "curl.conf")
	return path, os.WriteFile(path, config.Bytes(), 0o644)
}
