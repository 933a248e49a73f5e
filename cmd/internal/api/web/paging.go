package web

import (
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
)

// PageBytes is the size at which a page of results ends early.
const PageBytes = 8 << 20

// Page shows take the ended items of j in seq order, from the call's cursor, until it has limit of them or take says that
// the page is full. It gives the cursor of the next page, if there may be one. It stops at a pending item, so that paging
// skips nothing while the job runs. A cursor is the seq to go on from.
func (c *Call) Page(j *job.Job, limit int64, statuses []job.Ending, take func(batch.Entry) (full bool, err error)) (next *int64, err error) {
	from, err := c.Number("cursor", 0, 0, job.MaxSeq)
	if err != nil {
		return nil, err
	}
	full := false
	for entry, err := range c.Service.Entries(*j, from, int(limit)+1) {
		switch {
		case err != nil:
			return nil, err
		case entry.Status == "":
			return new(entry.Seq), nil
		case len(statuses) > 0 && !slices.Contains(statuses, entry.Status):
			continue
		case full || limit == 0:
			return new(entry.Seq), nil
		}
		if full, err = take(entry); err != nil {
			return nil, err
		}
		limit--
	}
	if !j.Status.Finished() {
		return new(max(from, j.NextSeq)), nil
	}
	return nil, nil
}

// Jobs gives a page of jobs, newest first, by the call's status, limit and cursor, and the cursor of the next.
func (c *Call) Jobs() (jobs []job.Job, next *int64, err error) {
	var status job.Status
	if text := c.R.URL.Query().Get("status"); text != "" {
		if status, err = OneOf("status", text, job.AllStatuses()...); err != nil {
			return nil, nil, err
		}
	}
	limit, before, err := c.Backwards()
	if err != nil {
		return nil, nil, err
	}
	if c.OnlyJob != "" {
		j, err := c.Service.Job(c.OnlyJob)
		if err != nil || !c.sees(&j) || status != "" && j.Status != status {
			return nil, nil, err
		}
		return []job.Job{j}, nil, nil
	}
	if jobs, err = c.Service.JobsOfKey(c.Owner(), status, before, limit+1); len(jobs) > limit {
		return jobs[:limit], &jobs[limit-1].No, err
	}
	return jobs, nil, err
}

// Prefix cuts text to at most limit bytes, between characters.
func Prefix(text []byte, limit int) (prefix []byte, cut bool) {
	if len(text) <= limit {
		return text, false
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit], true
}

// Cursor gives a cursor as JSON shows it.
func Cursor(next *int64) *string {
	if next == nil {
		return nil
	}
	return new(strconv.FormatInt(*next, 10))
}
