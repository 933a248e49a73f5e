package firecrawl

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/coder/websocket"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/cmd/internal/api/web"
)

type status struct {
	Success     bool        `json:"success"`
	Status      job.Status  `json:"status"`
	Completed   int64       `json:"completed"`
	Total       int64       `json:"total"`
	CreditsUsed job.Credits `json:"creditsUsed"`
	ExpiresAt   *time.Time  `json:"expiresAt"`
	Data        []document  `json:"data"`
	Next        *string     `json:"next"`
}

func statusOf(j *job.Job) status {
	state := j.Status
	if state == job.Cancelling {
		state = job.Cancelled // as the answer to DELETE has said
	} else if !state.Finished() {
		state = "scraping"
	}
	p := j.Progress
	return status{true, state, p.Succeeded, p.Total, p.Credits, job.Stamp(j.ExpiresNoSoonerThan()), []document{}, nil}
}

// show gives documents in finishing order, in which a page once read never changes.
func show(c *web.Call) error {
	j, jobErr := c.JobWithResults()
	skip, skipErr := c.Number("skip", 0, 0, job.MaxSeq)
	limit, limitErr := c.Number("limit", 1000, 1, job.MaxSeq)
	after, afterErr := c.Number("after", 0, 0, job.MaxSeq) // our own links save counting up to skip
	err := cmp.Or(jobErr, skipErr, limitErr, afterErr)
	if err == nil && after == 0 && skip > 0 {
		after, err = c.Service.NthSuccess(j, skip)
	}
	if err != nil {
		return err
	}
	if strings.EqualFold(c.R.Header.Get("Upgrade"), "websocket") {
		return watch(c, j)
	}
	kept, _ := web.Own[own](&j, job.DialectFirecrawl)
	answer := statusOf(&j)
	return web.ReplyWithList(c, &answer, "data", func(add func(document) error) error {
		var count, size int64
		for entry, err := range c.Service.Commits(j, after) {
			if err != nil {
				return err
			}
			if entry.Status != job.ItemSucceeded {
				continue
			}
			if count == limit || size >= web.PageBytes {
				answer.Next = new(fmt.Sprintf("%s%s/%s?skip=%d&limit=%d&after=%d", c.BaseURL(), path, j.ID, skip+count, limit, entry.Commit-1))
				break
			}
			if err := entry.Load(); err != nil {
				return err
			}
			if err := add(documentOf(entry.Result, kept.Formats)); err != nil {
				return err
			}
			count, size = count+1, size+entry.Content.Size()
		}
		return nil
	})
}

// watch sends a "document" for each success, and a "catchup" with the status when that changes. The client stops at a final status.
func watch(c *web.Call, j job.Job) error {
	// The key comes as the subprotocol, not as a cookie, so a page of another origin gains nothing by connecting.
	socket, err := websocket.Accept(c.W, c.R, &websocket.AcceptOptions{Subprotocols: []string{c.Secret}, InsecureSkipVerify: true})
	if err != nil {
		return nil // Accept has answered
	}
	defer socket.CloseNow() //nolint:errcheck // it has been closed, or is broken
	ctx := socket.CloseRead(c.R.Context())

	kept, _ := web.Own[own](&j, job.DialectFirecrawl)
	var last job.Progress
	err = c.Follow(ctx, j, 0, func(entry batch.Entry) error {
		if err := entry.Load(); err != nil || entry.Status != job.ItemSucceeded {
			return err
		}
		return send(ctx, socket, "document", documentOf(entry.Result, kept.Formats))
	}, func(j *job.Job) error {
		if j.Progress == last && !j.Status.Finished() || j.Status == job.Cancelling {
			return nil
		}
		last = j.Progress
		return send(ctx, socket, "catchup", statusOf(j))
	})
	if err != nil {
		return err
	}
	_ = socket.Close(websocket.StatusNormalClosure, "") // the client may have closed first
	return nil
}

func send[T any](ctx context.Context, socket *websocket.Conn, kind string, data T) error {
	message, err := job.Marshal(struct {
		Type string `json:"type"`
		Data T      `json:"data"`
	}{kind, data})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	if socket.Write(ctx, websocket.MessageText, message) != nil {
		return context.Canceled // the client has gone, or has stopped reading
	}
	return nil
}
