package output

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/sheaf/sheaf/batch/job"
)

// A Table writes CSV: a row for each result, and a column for each of the job's formats and fields.
// Content that has no column, because an item had settings of its own, goes to the column "other" as JSON.
type Table struct {
	*stream
	formats []job.Format
	fields  []string
}

func newTable(s *stream, shape job.Shape) (*Table, error) {
	t := &Table{stream: s, formats: shape.Formats}
	names := []string{"seq", "external_id", "url", "final_url", "status", "change", "attempts", "http_status", "content_type",
		"error_code", "error_message", "warnings", "finished_at", "meta"}
	for _, format := range t.formats {
		names = append(names, string(format))
	}
	for _, field := range shape.Extract {
		t.fields, names = append(t.fields, field.Name), append(names, "data."+field.Name)
	}
	var header []byte
	for _, name := range append(names, "other") {
		header = appendCell(header, []byte(name))
	}
	return t, s.WriteLine(endRow(header))
}

// Write writes one result.
func (t *Table) Write(r *job.Result) error { return t.WriteLine(t.AppendLine(nil, r)) }

// AppendLine encodes a result. It is safe for concurrent use.
func (t *Table) AppendLine(dst []byte, r *job.Result) []byte {
	var failure job.Failure
	if r.Failure != nil {
		failure = *r.Failure
	}
	httpStatus := ""
	if r.HTTPStatus != 0 {
		httpStatus = strconv.Itoa(r.HTTPStatus)
	}
	for _, cell := range []string{
		strconv.FormatInt(r.Seq, 10), r.ExternalID, r.URL, r.FinalURL, string(r.Status), string(r.Change), strconv.Itoa(r.Attempts), httpStatus,
		r.ContentType, string(failure.Code), failure.Message, strings.Join(r.Warnings, "\n"), r.FinishedAt.UTC().Format(time.RFC3339), string(r.Meta),
	} {
		dst = appendCell(dst, []byte(strings.ToValidUTF8(cell, "\ufffd")))
	}
	other := r.Content
	parts := other.Parts()
	for _, format := range t.formats {
		part := parts[slices.IndexFunc(parts[:], func(p job.Part) bool { return p.Format == format })]
		if part.Kind == job.BinaryPart {
			*part.Bytes = base64.StdEncoding.AppendEncode(nil, *part.Bytes)
		}
		dst, *part.Bytes = appendCell(dst, *part.Bytes), nil
	}
	dst = t.appendFields(dst, &other)
	var rest []byte
	if other.Present() {
		rest = other.AppendJSON(nil)
	}
	return endRow(appendCell(dst, rest))
}

// appendFields gives strings bare, and lists and objects as JSON. It takes the data out of content if all had a column.
func (t *Table) appendFields(dst []byte, content *job.Content) []byte {
	var values map[string]json.RawMessage
	if content.Data != nil && json.Unmarshal(content.Data, &values) != nil {
		values = nil
	}
	for _, name := range t.fields {
		cell := []byte(values[name])
		var text string
		if json.Unmarshal(cell, &text) == nil { // null too
			cell = []byte(text)
		}
		dst = appendCell(dst, cell)
		delete(values, name)
	}
	if values != nil && len(values) == 0 {
		content.Data = nil
	}
	return dst
}

// appendCell appends a cell and a comma, quoted as in RFC 4180.
func appendCell(dst, cell []byte) []byte {
	formula := isFormula(cell)
	if !formula && !bytes.ContainsAny(cell, "\",;\t\r\n") {
		return append(append(dst, cell...), ',')
	}
	dst = append(dst, '"')
	if formula {
		dst = append(dst, '\'')
	}
	for piece := range bytes.SplitSeq(cell, []byte{'"'}) {
		dst = append(append(dst, piece...), `""`...)
	}
	return append(dst[:len(dst)-1], ',')
}

func endRow(row []byte) []byte { return append(row[:len(row)-1], '\r', '\n') }

// isFormula reports whether a spreadsheet could run the cell. A plain number with a sign is only a number.
func isFormula(cell []byte) bool {
	text := bytes.TrimLeftFunc(cell, func(r rune) bool { return job.IsBlank(r) || unicode.IsControl(r) })
	for _, sign := range []string{"=", "+", "-", "@", "＝", "＋", "－", "＠"} {
		if rest, signed := bytes.CutPrefix(text, []byte(sign)); signed {
			return sign != "-" && sign != "+" || len(rest) == 0 || len(bytes.TrimLeft(rest, "0123456789.")) > 0
		}
	}
	return len(cell) > 0 && (cell[0] == '\t' || cell[0] == '\r')
}
