package webhook

import (
	"net/http"
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

// An Encoder gives one try at an event in a dialect: its body, and the headers that sign it.
// A nil body says that the dialect has no such event.
type Encoder func(e *job.Event, now time.Time) (body []byte, header http.Header, err error)

// Encode is sheaf's own Encoder.
func Encode(e *job.Event, now time.Time) ([]byte, http.Header, error) {
	var object *job.Object
	if e.Job.ID != "" { // a test has no job
		object = new(e.Job.Object())
	}
	body, err := job.Marshal(struct {
		Event  job.EventType `json:"event"`
		Job    *job.Object   `json:"job"`
		SentAt *time.Time    `json:"sent_at"`
	}{e.Type, object, job.Stamp(now)})
	if err != nil {
		return nil, nil, err
	}
	if e.Item != nil {
		body = append(e.Item.AppendJSON(append(body[:len(body)-1], `,"item":`...)), '}')
	}
	signature := Sign(e.Job.Settings.Webhook.Secret, body, now)
	header := http.Header{"Sheaf-Signature": {signature}, "Sheaf-Event": {string(e.Type)}, "Sheaf-Job-Id": {e.Job.ID}}
	if e.Job.Terms.Dialect == job.DialectV1 {
		header.Set("X-Spicrawl-Signature", signature)
	}
	return body, header, nil
}
