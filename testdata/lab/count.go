package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// countPages counts the distinct pages whose content reached a tool's output.
func countPages(tool, format, mark string, b bench) (int, error) {
	if tool == "curl" {
		return countFiles(mark, b.dir)
	}
	file, err := os.Open(b.output())
	if err != nil {
		return 0, err
	}
	defer file.Close()
	arrived := map[string]bool{}
	for lines := json.NewDecoder(bufio.NewReaderSize(file, 1<<20)); ; {
		var line struct {
			URL     string
			Content string                          // of a peer
			Result  struct{ Markdown, HTML string } // of sheaf
		}
		if err := lines.Decode(&line); errors.Is(err, io.EOF) {
			return len(arrived), nil
		} else if err != nil {
			return 0, fmt.Errorf("its output is not JSON Lines: %w", err)
		}
		content := line.Content + line.Result.HTML
		if format == "markdown" {
			content = line.Content + line.Result.Markdown
		}
		if content == "" || !strings.Contains(content, mark) {
			continue
		}
		if tool == "sheaf" && arrived[line.URL] {
			return 0, fmt.Errorf("it wrote %s twice", line.URL)
		}
		arrived[line.URL] = true
	}
}

func countFiles(mark, dir string) (count int, err error) {
	files, err := filepath.Glob(filepath.Join(dir, "*.page"))
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			return 0, err
		}
		if len(content) > 0 && bytes.Contains(content, []byte(mark)) {
			count++
		}
	}
	return count, err
}
