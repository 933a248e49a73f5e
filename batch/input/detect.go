package input

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/batch/job"
)

// A head looks at the first lines of a source, no more of them than it is asked for, and then gives the whole source.
type head struct {
	r     *bufio.Reader
	lines []string // with their line feeds; a very long one comes in pieces
	err   error
}

// headLines is how far down a header or the first URL is looked for.
const headLines = 100

func (h *head) line(i int) (line string, ok bool) {
	for i >= len(h.lines) && i < headLines && h.err == nil {
		var piece []byte
		if piece, h.err = h.r.ReadSlice('\n'); errors.Is(h.err, bufio.ErrBufferFull) {
			h.err = nil
		}
		if len(piece) > 0 {
			h.lines = append(h.lines, string(piece))
		}
	}
	if i >= len(h.lines) {
		return "", false
	}
	return strings.TrimSuffix(h.lines[i], "\n"), true
}

// from gives the source from line i on.
func (h *head) from(i int) io.Reader {
	var rest io.Reader = h.r
	if h.err != nil {
		rest = failedReader{h.err}
	}
	return io.MultiReader(strings.NewReader(strings.Join(h.lines[i:], "")), rest)
}

type failedReader struct{ err error }

func (f failedReader) Read([]byte) (int, error) { return 0, f.err }

// first gives the first line that is neither blank nor a comment.
func (h *head) first() string {
	for i := 0; ; i++ {
		line, ok := h.line(i)
		if line = strings.TrimFunc(line, job.IsBlank); !ok || line != "" && line[0] != '#' {
			return line
		}
	}
}

func (s *source) readDetected(r *bufio.Reader) error {
	h := &head{r: r}
	first := h.first()
	if strings.Contains(first, "\x00") {
		return errors.New("this is not text in UTF-8; if it is UTF-16 with no byte order mark, say so with --encoding utf-16le or utf-16be")
	}
	form := s.options.Form
	switch {
	case s.remote && strings.HasPrefix(first, "<"):
		form = Sitemap
	case s.remote:
		form = Text
	case form == Detect:
		form = s.detect(h, first)
	}
	switch form {
	case JSON:
		return s.readJSON(h.from(0))
	case JSONL:
		return s.readJSONLines(h.from(0))
	case CSV:
		return s.readTable(h, ",;\t|")
	case TSV:
		return s.readTable(h, "\t,;|")
	case Sitemap:
		return s.readSitemap(h.from(0))
	}
	return s.readText(h.from(0))
}

// detect goes by the content where that is plain, since files are often misnamed and stdin has no name.
func (s *source) detect(h *head, first string) Form {
	name := strings.ToLower(s.name)
	extension := filepath.Ext(strings.TrimSuffix(strings.TrimSuffix(name, ".gz"), ".zst"))
	opensArray, _ := regexp.MatchString(`^\[\s*($|["{\]])`, first)
	switch {
	case extension == ".csv":
		return CSV
	case extension == ".tsv":
		return TSV
	case strings.HasPrefix(first, "<") && !strings.HasPrefix(first, "<http"):
		return Sitemap
	case opensArray:
		return JSON
	case isItemLine(first):
		return JSONL
	case extension == ".jsonl" || extension == ".ndjson":
		if first == "{" || json.Valid([]byte(first)) {
			return JSON
		}
		return JSONL
	case strings.HasPrefix(first, "{") || extension == ".json" && first != "" && !isURL(first):
		return JSON
	case s.options.URLColumn+s.options.IDColumn != "" || looksLikeTable(h):
		return CSV
	}
	return Text
}

// isItemLine reports whether line is a whole item in JSON.
func isItemLine(line string) bool {
	var typed string
	if json.Unmarshal([]byte(line), &typed) == nil {
		return isURL(typed)
	}
	var members map[string]json.RawMessage
	if json.Unmarshal([]byte(line), &members) != nil {
		return false
	}
	for key := range members {
		if isListKey(key) {
			return false
		}
	}
	return true
}

// looksLikeTable reads as far as the first line with a URL in it.
func looksLikeTable(h *head) bool {
	above := ""
	for i := 0; ; i++ {
		line, ok := h.line(i)
		if line = strings.TrimFunc(line, job.IsBlank); !ok {
			return false
		} else if line == "" || line[0] == '#' {
			continue
		}
		whole := isURL(line)
		for _, separator := range ",;\t|" {
			cells := splitRow(line, separator)
			if len(cells) < 2 {
				continue
			}
			// A comma can be part of a URL, so such a line is a row only under a header that is as wide.
			if !whole && (slices.ContainsFunc(cells, isURLHeading) || countFunc(cells, hasScheme) == 1) ||
				whole && len(splitRow(above, separator)) == len(cells) {
				return true
			}
		}
		if whole || hasScheme(line) {
			return false
		}
		above = line
	}
}

func isURL(text string) bool { return job.NewItem(text).Problem == "" }

// hasScheme reports whether text starts as a URL that is spelt in full.
func hasScheme(text string) bool {
	start := strings.ToLower(text[:min(len(text), len("https://"))])
	return strings.HasPrefix(start, "http://") || start == "https://"
}

func countFunc(cells []string, is func(string) bool) (n int) {
	for _, cell := range cells {
		if is(cell) {
			n++
		}
	}
	return n
}
