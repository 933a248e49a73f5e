package job

// Progress counts a job's items. The store updates it in the same transaction as the results.
type Progress struct {
	Total        int64   `json:"total"`
	Succeeded    int64   `json:"succeeded"`
	Missing      int64   `json:"missing"` // the successes that answered 404 or 410
	Failed       int64   `json:"failed"`
	Cancelled    int64   `json:"cancelled"`
	Skipped      int64   `json:"skipped"`
	Credits      Credits `json:"credits_charged"`
	Bytes        int64   `json:"bytes"`         // of the pages, decoded
	ContentBytes int64   `json:"content_bytes"` // of the formats stored, before compression
}

// Completed counts the items that have ended, in any way.
func (p Progress) Completed() int64 { return p.Succeeded + p.Failed + p.Cancelled + p.Skipped }

// Remaining counts the items that have no result yet.
func (p Progress) Remaining() int64 { return p.Total - p.Completed() }

// Count adds one result to the counters, or with a sign of -1 takes it away.
func (p *Progress) Count(r *Result, contentBytes, sign int64) {
	switch r.Status {
	case ItemSucceeded:
		p.Succeeded += sign
		if IsMissing(r.HTTPStatus) {
			p.Missing += sign
		}
	case ItemFailed:
		p.Failed += sign
	case ItemSkipped:
		p.Skipped += sign
	case ItemCancelled:
		p.Cancelled += sign
	}
	p.Credits += r.Credits * Credits(sign)
	p.Bytes += r.Bytes * sign
	p.ContentBytes += contentBytes * sign
}
