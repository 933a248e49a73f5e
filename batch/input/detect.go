package input

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/sheaf/sheaf/batch/job"
)

// The separators of a table, the likeliest first.
const (
	csvSeparators = ",;\t|"
	tsvSeparators = "\t,;|"
)

func (s *source) readDetected(r *bufio.Reader) error {
	h := &head{r: r}
	first := h.first()
	if 4*strings.Count(first, "\x00") > len(first) {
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
		if form == Text {
			if err := s.checkNotRows(h); err != nil {
				return err
			}
		}
	}
	all, _ := h.from(0)
	switch form {
	case JSON:
		return s.readJSON(all)
	case JSONL:
		return s.readJSONLines(all)
	case CSV:
		return s.readTable(h, csvSeparators)
	case TSV:
		return s.readTable(h, tsvSeparators)
	case Sitemap:
		return s.readSitemap(all)
	}
	return s.readText(all)
}

var opensArray = regexp.MustCompile(`^\[\s*($|["{\]])`)

// detect goes by the content where that is plain, since files are often misnamed and stdin has no name.
func (s *source) detect(h *head, first string) Form {
	extension := path.Ext(strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(s.name), ".gz"), ".zst"))
	switch {
	case extension == ".csv":
		return CSV
	case extension == ".tsv":
		return TSV
	case strings.HasPrefix(first, "<") && !strings.HasPrefix(first, "<http"):
		return Sitemap
	case opensArray.MatchString(first):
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
	case s.options.URLColumn+s.options.IDColumn != "" || looksLikeTable(h, extension == ".txt"):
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
func looksLikeTable(h *head, namedText bool) bool {
	above := ""
	for r := range h.records(0) {
		line := strings.TrimFunc(r.text, job.IsBlank)
		if line[0] == '#' && above == "" && !slices.ContainsFunc(splitRow(line, ','), isURLHeading) {
			continue
		}
		whole := isURL(bareURL(line))
		for _, separator := range csvSeparators {
			switch cells := splitRow(line, separator); {
			case len(cells) < 2:
			case whole:
				// A comma can be part of a URL, so such a line is a row only under a header that is as wide.
				if !namedText && len(splitRow(above, separator)) == len(cells) {
					return true
				}
			case slices.ContainsFunc(cells, isURLHeading), countFunc(cells, hasScheme) == 1,
				slices.ContainsFunc(cells, holdsURL) && len(splitRow(above, separator)) == len(cells):
				return true
			}
		}
		if whole || hasScheme(line) {
			return false
		}
		above = line
	}
	return false
}

// checkNotRows refuses a list whose first lines, though each is a valid URL, all split into as many cells.
// A stream cannot wait for a second line.
func (s *source) checkNotRows(h *head) error {
	var lines []record
	for r := range h.records(0) {
		if r.text = bareURL(strings.TrimFunc(r.text, job.IsBlank)); lines == nil && isURLHeading(r.text) {
			return nil // the header of one column
		} else if isURL(r.text) {
			if lines = append(lines, r); s.live {
				break
			}
		}
	}
	for _, separator := range ",;|" {
		if lines == nil || !strings.ContainsRune(lines[0].text, separator) {
			continue
		}
		first, goesOn := splitRow(lines[0].text, separator), true
		even := !slices.ContainsFunc(lines, func(r record) bool {
			cells := splitRow(r.text, separator)
			goesOn = goesOn && len(cells) > 1 && parameter.MatchString(cells[len(cells)-1])
			return len(cells) != len(first)
		})
		if even && !goesOn {
			return s.errorAt(lines[0].start+1, fmt.Errorf("%.80q could be one URL, or a row of a table with no header; say which with --input-format text or csv",
				job.HideCredentials(lines[0].text)))
		}
	}
	return nil
}

// parameter matches the end of "?at=51.5,0.1&z=9" or of ";session=7", which no table has in a cell.
var parameter = regexp.MustCompile(`^([^\s:?]*[&?/])?[\w.-]+=\S*$`)

func isURL(text string) bool { return job.NewItem(text).Problem == "" }

// hasScheme reports whether text starts as a URL that is spelt in full.
func hasScheme(text string) bool {
	start := strings.ToLower(text[:min(len(text), len("https://"))])
	return strings.HasPrefix(start, "http://") || start == "https://"
}

// holdsURL tells "example.com" from "photo.jpg" and "page.url", which an address bar would try all the same.
func holdsURL(text string) bool {
	if hasScheme(text) {
		return true
	}
	item := job.NewItem(text)
	if item.Problem != "" {
		return false
	}
	name := job.URL{Host: item.Host}.Hostname()
	_, known := publicsuffix.PublicSuffix("a" + path.Ext(name))
	return known || strings.ContainsAny(text, "/:") || name == "localhost" || strings.Trim(name, "0123456789.") == ""
}

func countFunc(cells []string, is func(string) bool) (n int) {
	for _, cell := range cells {
		if is(cell) {
			n++
		}
	}
	return n
}
