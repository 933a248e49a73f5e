package input

import (
	"io"
	"regexp"
	"strings"

	"github.com/sheaf/sheaf/batch/job"
)

// maxHeadings is how many lines above the first URL can pass for headings.
const maxHeadings = 10

// readText reads one URL a line.
func (s *source) readText(r io.Reader) error {
	var headings []job.Item
	inBody := false
	// endHeadings takes them for bad entries after all, unless a URL follows them.
	endHeadings := func(urlFollows bool) error {
		for _, heading := range headings {
			if urlFollows {
				s.passedOver(heading.Place.Line, heading.URL)
			} else if err := s.add(heading, heading.Place.Line); err != nil {
				return err
			}
		}
		headings, inBody = nil, true
		return nil
	}
	err := eachLine(r, maxItemBytes, func(line []byte, number int) error {
		item := job.NewItem(bareURL(string(line)))
		if !inBody {
			isHeading := item.Problem != "" && !meantAsURL(item.URL)
			if isHeading && len(headings) < maxHeadings {
				item.Place.Line = number
				headings = append(headings, item)
				return nil
			}
			if err := endHeadings(!isHeading); err != nil {
				return err
			}
		}
		return s.add(item, number)
	})
	if err != nil {
		return err
	}
	return endHeadings(false)
}

// bareURL takes off a comment after the URL, and the quotes or brackets in which it was pasted.
func bareURL(line string) string {
	line, _, _ = strings.Cut(line, " #")
	line, _, _ = strings.Cut(line, "\t#")
	line = strings.TrimFunc(line, job.IsBlank)
	if n := len(line); n > 2 {
		switch line[:1] + line[n-1:] {
		case `""`:
			return strings.ReplaceAll(line[1:n-1], `""`, `"`)
		case "''", "<>":
			return line[1 : n-1]
		}
	}
	return line
}

// meantAsURL tells a mistyped URL, which must be reported, from a heading.
func meantAsURL(text string) bool { return startsAsURL.MatchString(text) }

var startsAsURL = regexp.MustCompile(`(?i)://|^(https?\W*[:/]|www\.|[./]|[a-z]+:\S|\S+:\S+@|[\w.-]+\.[a-z]+/)`)
