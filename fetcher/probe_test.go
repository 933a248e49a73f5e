package fetcher

import (
	"net/http"
	"testing"

	"github.com/sheaf/sheaf/batch/job"
)

func TestAProbeAsksNoMoreThanItMust(t *testing.T) {
	r := newRig(t)
	for _, c := range []struct {
		lastGood, asked string
		want            job.Contact
	}{
		{"", "HEAD /robots.txt;", job.Answered},
		{"/well", "HEAD /well;", job.Answered},
		{"/no-head", "HEAD /no-head;GET /no-head;", job.Answered},
		{"/down", "HEAD /down;GET /down;", job.Erring},
	} {
		requests := make(chan string, 8)
		server := r.serve(func(w http.ResponseWriter, req *http.Request) {
			requests <- req.Method + " " + req.URL.Path + ";"
			if req.URL.Path == "/down" || req.URL.Path == "/no-head" && req.Method == http.MethodHead {
				w.WriteHeader(http.StatusInternalServerError)
			}
		})
		var lastGood job.URL
		if c.lastGood != "" {
			lastGood = r.request(server.URL + c.lastGood).URL
		}
		step, err := r.Begin(r.request(server.URL+"/failed")).Probe(t.Context(), lastGood)
		asked := ""
		for range len(requests) {
			asked += <-requests
		}
		if err != nil || step.Contact != c.want || asked != c.asked {
			t.Errorf("%q: got %v and %v after %s", c.lastGood, step.Contact, err, asked)
		}
	}
}
