package v1

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/cmd/internal/api/web"
)

// keepAlive is the longest silence on a stream. Proxies commonly cut one off after a minute.
const keepAlive = 15 * time.Second

// events streams a "result" for each result, with its commit number as id, "progress" when the job changes, and "done" at its end.
func events(c *web.Call) error {
	j, err := c.JobWithResults()
	if err != nil {
		return err
	}
	after, err := strconv.ParseInt(cmp.Or(c.R.Header.Get("Last-Event-ID"), "0"), 10, 64)
	if err != nil || after < 0 {
		return web.Invalid("Last-Event-ID: want the id of an earlier event")
	}
	c.W.Header().Set("Content-Type", "text/event-stream")

	shown := formOf(&j)
	var buffer []byte
	var last job.Job
	var sentAt time.Time
	return c.Follow(c.R.Context(), j, after, func(entry batch.Entry) error {
		if err := entry.Load(); err != nil {
			return err
		}
		buffer = shown.appendLine(fmt.Appendf(buffer[:0], "id: %d\nevent: result\ndata: ", entry.Commit), entry.Result, new(itemCap))
		_, err := c.W.Write(append(buffer, '\n'))
		return err
	}, func(j *job.Job) error {
		if j.Progress == last.Progress && j.Status == last.Status && time.Since(sentAt) < keepAlive {
			return nil
		}
		last, sentAt = *j, time.Now()
		object, err := job.Marshal(objectOf(c, j))
		if err != nil {
			return err
		}
		text := fmt.Sprintf("event: progress\ndata: %s\n\n", object)
		if j.Status.Finished() {
			text += fmt.Sprintf("event: done\ndata: %s\n\n", object)
		}
		_, err = io.WriteString(c.W, text)
		return cmp.Or(err, http.NewResponseController(c.W).Flush())
	})
}
