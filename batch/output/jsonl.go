package output

import "github.com/sheaf/sheaf/batch/job"

// JSONLines writes one JSON object a line.
type JSONLines struct{ *stream }

// AppendLine encodes a result. It is safe for concurrent use.
func (*JSONLines) AppendLine(dst []byte, r *job.Result) []byte {
	return append(r.AppendJSON(dst), '\n')
}

// Write writes one result.
func (w *JSONLines) Write(r *job.Result) error { return w.WriteLine(w.AppendLine(nil, r)) }
