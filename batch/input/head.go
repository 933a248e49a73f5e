package input

import (
	"bufio"
	"errors"
	"io"
	"iter"
	"regexp"
	"strings"

	"github.com/sheaf/sheaf/batch/job"
)

// headLines is how far down a header or the first URL is looked for.
const headLines = 100

// A head looks at the first lines of a source, no more of them than it is asked for, and then gives the whole source.
type head struct {
	r     *bufio.Reader
	lines []string // with their line feeds; a very long one comes in pieces
	err   error
}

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
	return h.lines[i], true
}

// from gives the source from element i of lines on, and the number of lines above that.
func (h *head) from(i int) (r io.Reader, linesAbove int) {
	var rest io.Reader = h.r
	if h.err != nil {
		rest = failedReader{h.err}
	}
	return io.MultiReader(strings.NewReader(strings.Join(h.lines[i:], "")), rest), strings.Count(strings.Join(h.lines[:i], ""), "\n")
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

// A record is what could be one row of a table: a line, or several if a quoted cell runs across them.
type record struct {
	text       string
	start, end int // in the head's lines
}

var quotedCell = regexp.MustCompile(`(^|[,;\t|]) *"`)

// records yields those from element i of lines on that are not blank, and not a comment as a table has them.
func (h *head) records(i int) iter.Seq[record] {
	return func(yield func(record) bool) {
		for r := (record{start: i, end: i}); ; {
			line, ok := h.line(r.end)
			if ok && len(r.text) > maxItemBytes {
				yield(r) // its start shows the layout as well as the whole would
				return
			} else if ok {
				r.text, r.end = r.text+line, r.end+1
				if !strings.HasSuffix(line, "\n") || strings.Count(r.text, `"`)%2 == 1 && quotedCell.MatchString(r.text) {
					continue
				}
			}
			if strings.TrimFunc(r.text, job.IsBlank) != "" && !isTableComment(r.text) && !yield(r) || !ok {
				return
			}
			r = record{start: r.end, end: r.end}
		}
	}
}

// isTableComment is narrower than the rule for text, because "#" can head a column and "#1001" be an id.
func isTableComment(line string) bool {
	return strings.HasPrefix(line, "# ") || strings.HasPrefix(line, "#\n")
}
