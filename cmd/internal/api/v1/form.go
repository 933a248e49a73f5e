package v1

import (
	"fmt"
	"slices"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/cmd/internal/api/web"
)

// A form is the way in which a job's results are shown. A job that names formats has the zero form: result lines.
type form struct {
	// Content is the format that stands under "content".
	Content job.Format `json:"content,omitempty"`
	// Literal encodes it once more, as a JSON string.
	Literal bool `json:"literal,omitempty"`
}

// The caps on content in the hosted API's form.
const (
	itemCap = 512 << 10
	pageCap = 2 << 20
)

func formOf(j *job.Job) form {
	shown, _ := web.Own[form](j, job.DialectV1)
	return shown
}

// appendLine appends a result and a line break. room, unless nil, is what is left of the page's cap on content.
func (f form) appendLine(dst []byte, r *job.Result, room *int) []byte {
	if f.Content == "" || r.Status != job.ItemSucceeded && !r.Content.Present() {
		return append(r.AppendJSON(dst), '\n')
	}
	bare, rest := *r, r.Content
	bare.Content, rest.Binary = job.Content{}, nil
	var content []byte
	if part := mainPart(&rest, f.Content); part != nil && part.Kind == job.TextPart {
		content, *part.Bytes = *part.Bytes, nil
	}
	dst = bare.AppendJSON(dst)
	dst = rest.AppendJSON(append(dst[:len(dst)-1], `,"result":`...))
	if dst = dst[:len(dst)-1]; rest.Present() {
		dst = append(dst, ',')
	}
	if content == nil { // it is not text, or could not be read
		return append(dst, `"unavailable":true}}`+"\n"...)
	}
	if f.Literal {
		content = job.AppendQuoted(nil, content)
	}
	dst = fmt.Appendf(dst, `"bytes":%d,`, len(content))
	if room != nil {
		var cut bool
		content, cut = web.Prefix(content, itemCap)
		if *room -= len(content); *room < 0 {
			return append(dst, `"omitted":true}}`+"\n"...)
		} else if cut {
			dst = append(dst, `"truncated":true,`...)
		}
	}
	return append(job.AppendQuoted(append(dst, `"content":`...), content), "}}\n"...)
}

// mainPart gives the preferred part if it is present, else the first that is, or nil.
func mainPart(content *job.Content, preferred job.Format) *job.Part {
	all := content.Parts()
	present := slices.DeleteFunc(all[:], func(p job.Part) bool { return *p.Bytes == nil })
	for _, format := range []job.Format{preferred, job.Base64} {
		if i := slices.IndexFunc(present, func(p job.Part) bool { return p.Format == format }); i >= 0 {
			return &present[i]
		}
	}
	if len(present) == 0 {
		return nil
	}
	return &present[0]
}
