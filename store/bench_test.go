package store

import (
	"fmt"
	"testing"
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

func BenchmarkAddItems(b *testing.B) {
	s := openNew(b)
	b.ResetTimer()
	newJob(b, s, "a", int64(b.N))
}

// BenchmarkCommit stores small pages of 16 hosts, in groups of the size that a fast job makes.
func BenchmarkCommit(b *testing.B) {
	s := openNew(b)
	j := newJob(b, s, "a", int64(b.N))
	var group []*Record
	b.ResetTimer()
	for seq := range int64(b.N) {
		r := &Record{PageKey: seq << 30, Fingerprint: seq << 30, ContentBytes: 1000, Result: job.Result{
			Seq: seq, Status: job.ItemSucceeded, Attempts: 1, HTTPStatus: 200, ContentType: "text/html", Engine: job.EngineFetch, Credits: job.Credit, Bytes: 1000, FinishedAt: time.Now(),
		}}
		r.Packed[1] = fmt.Appendf(nil, "%200d", seq)
		if group = append(group, r); len(group) == 100 || seq == int64(b.N)-1 {
			_, err := s.Commit(j.No, group)
			must(b, err)
			group = group[:0]
		}
	}
}
