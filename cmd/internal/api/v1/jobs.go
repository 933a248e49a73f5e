package v1

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/cmd/internal/api/web"
)

type jobObject struct {
	job.Object
	StatusURL     string `json:"status_url"`
	ResultsURL    string `json:"results_url"`
	WebhookSecret string `json:"webhook_secret,omitempty"`
}

func objectOf(c *web.Call, j *job.Job) jobObject {
	url := c.BaseURL() + "/v1/batch/" + j.ID
	return jobObject{Object: j.Object(), StatusURL: url, ResultsURL: url + "/results"}
}

func submit(c *web.Call) error {
	o, err := batchOrder(c)
	if err != nil {
		return err
	}
	j, err := c.Submit(o)
	if err != nil {
		return err
	}
	object := objectOf(c, &j)
	if j.Settings.Webhook.Endpoint == "" {
		object.WebhookSecret = j.Settings.Webhook.Secret
	}
	c.W.Header().Set("Location", object.StatusURL)
	return web.Reply(c, object)
}

type quoteObject struct {
	TotalItems int64       `json:"total_items"`
	Estimate   job.Credits `json:"estimated_credits"`
	Warnings   []string    `json:"warnings"`
}

func quote(c *web.Call) error {
	o, err := batchOrder(c)
	if err != nil {
		return err
	}
	draft, err := c.Draft(o)
	if err != nil {
		return err
	}
	c.ShowCredits(0)
	return web.Reply(c, quoteObject{draft.Quote.Items, draft.Quote.Estimate, append([]string{}, draft.Warnings...)})
}

func scrape(c *web.Call) error {
	m, err := c.Members()
	if err != nil {
		return err
	}
	if m["url"] == nil {
		return web.NewProblem(web.MissingParameter, "give url")
	}
	item := web.Members{}
	for _, key := range []string{"url", "external_id", "meta"} {
		if m[key] != nil {
			item[key] = m[key]
			delete(m, key)
		}
	}
	entry, err := job.Marshal(item)
	if err != nil {
		return err
	}
	o, shown, err := order(c, m, []json.RawMessage{entry})
	if err != nil {
		return err
	}
	return c.Scrape(o, func(r *job.Result) error {
		r.Warnings = slices.Concat(r.Warnings, o.Warnings)
		return web.SendBytes(c.W, 200, "application/json", shown.appendLine(nil, r, nil))
	})
}

type jobList struct {
	Batches    []jobObject `json:"batches"`
	NextCursor *string     `json:"next_cursor"`
}

func list(c *web.Call) error {
	jobs, next, err := c.Jobs()
	if err != nil {
		return err
	}
	page := jobList{Batches: []jobObject{}, NextCursor: web.Cursor(next)}
	for i := range jobs {
		page.Batches = append(page.Batches, objectOf(c, &jobs[i]))
	}
	return web.Reply(c, page)
}

func show(c *web.Call) error {
	return steerJob(c, func(_ *batch.Service, j job.Job) (job.Job, error) { return j, nil })
}

func steerJob(c *web.Call, change func(*batch.Service, job.Job) (job.Job, error)) error {
	j, err := c.Steer(change)
	if err != nil {
		return err
	}
	return web.Reply(c, objectOf(c, &j))
}

func unpause(service *batch.Service, j job.Job) (job.Job, error) {
	if j.Origin == job.FromRun && j.Status == job.Paused {
		return j, refuseRun(&j, "resume")
	}
	return service.Unpause(j)
}

// refuseRun keeps a job from waiting in the queue for a server that will never take it.
func refuseRun(j *job.Job, command string) error {
	return j.Refuse("was made by \"sheaf run\", so only \"sheaf %s %s\" can work it", command, j.ID)
}

type appended struct {
	Job        jobObject `json:"job"`
	Added      int64     `json:"items_added"`
	Dispatched int64     `json:"items_dispatched"`
}

func appendItems(c *web.Call) error {
	j, err := c.Job()
	if err != nil {
		return err
	}
	m, err := c.Members()
	if err != nil {
		return err
	}
	entries, err := takeList(c, m, false)
	if err != nil {
		return err
	}
	if len(m) > 0 {
		return web.Invalid("%.60q: items take the job's settings and their own, so the body holds only urls or items", slices.Min(slices.Collect(maps.Keys(m))))
	}
	t := translator{dropped: map[string]bool{}}
	items, err := t.items(entries, j.Settings.Formats)
	if err != nil {
		return err
	}
	j, quote, err := c.Append(j, items, false)
	if err != nil {
		return err
	}
	j.Warnings = slices.Concat(j.Warnings, t.warnings())
	return web.Reply(c, appended{objectOf(c, &j), quote.Items, quote.Items - quote.Invalid})
}

type retried struct {
	Job        jobObject `json:"job"`
	Reset      int       `json:"items_reset"`
	Dispatched int       `json:"items_dispatched"`
}

func retry(c *web.Call) error {
	j, err := c.JobWithResults()
	if err == nil {
		err = c.MaySpendOn(&j)
	}
	if err != nil {
		return err
	}
	if j.Origin == job.FromRun && j.Progress.Failed > 0 {
		return refuseRun(&j, "retry")
	}
	j, requeued, err := c.Service.Requeue(j)
	if c.ShowCredits(0); err != nil {
		return err
	}
	return web.Reply(c, retried{objectOf(c, &j), requeued, requeued})
}
