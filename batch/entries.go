package batch

import (
	"context"
	"iter"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/store"
)

// An Entry is an item with its result, if it has one: a pending item has no Status.
// It is valid until the next one is yielded.
type Entry struct {
	*job.Result
	// Commit is the result's place in finishing order, from 1.
	Commit int64

	record *store.Record
	codec  *store.Codec
}

// Load sets the result's Content, which is not read until it is wanted.
func (e Entry) Load() error { return e.codec.Unpack(e.record) }

// entries yields page after page, until next gives an empty one. It fails rather than end early because the job has expired meanwhile.
func (s *Service) entries(j *job.Job, next func(last *store.Record) ([]store.Record, error)) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		var codec store.Codec
		var last *store.Record
		for {
			page, err := next(last)
			if err == nil {
				err = s.store.CheckIntact(j)
			}
			if err != nil {
				yield(Entry{}, err)
			}
			if err != nil || len(page) == 0 {
				return
			}
			for i := range page {
				if last = &page[i]; !yield(Entry{&last.Result, last.Commit, last, &codec}, nil) {
					return
				}
			}
		}
	}
}

// Entries yields the job's items in seq order, from a seq on, pending ones too. It reads about wanted of them at a time.
func (s *Service) Entries(j job.Job, from int64, wanted int) iter.Seq2[Entry, error] {
	return s.entries(&j, func(last *store.Record) ([]store.Record, error) {
		if last != nil {
			from, wanted = last.Seq+1, min(2*wanted, 1024)
		}
		return s.store.Listing(&j, min(from, j.NextSeq), wanted)
	})
}

// Commits yields the results that j had when it was read, in finishing order, after a commit number.
func (s *Service) Commits(j job.Job, after int64) iter.Seq2[Entry, error] {
	return s.entries(&j, func(last *store.Record) ([]store.Record, error) {
		if last != nil {
			after = last.Commit
		}
		return s.store.ResultsAfter(&j, min(after, j.LastCommit), j.LastCommit)
	})
}

// NthSuccess gives the commit number of the job's nth success, counted from 1, or its last commit if it has fewer.
func (s *Service) NthSuccess(j job.Job, n int64) (int64, error) { return s.store.NthSuccess(&j, n) }

// Failures yields the job's failed results, without content, in finishing order.
func (s *Service) Failures(j job.Job) iter.Seq2[*job.Result, error] {
	return func(yield func(*job.Result, error) bool) {
		for record, err := range s.store.Failed(&j, 0) {
			if err != nil {
				yield(nil, err)
			} else if !yield(&record.Result, nil) {
				return
			}
		}
	}
}

// Follow calls result for each result after a commit number, in finishing order, and progress after each look at the job,
// until the job is finished or ctx ends.
func (s *Service) Follow(ctx context.Context, j job.Job, after int64, result func(Entry) error, progress func(*job.Job) error) (err error) {
	for {
		for entry, err := range s.Commits(j, after) {
			if err == nil {
				err = result(entry)
			}
			if err != nil {
				return err
			}
		}
		if err := progress(&j); err != nil || j.Status.Finished() {
			return err
		}
		after = max(after, j.LastCommit)
		if j, err = s.nextLook(ctx, j); err != nil {
			return err
		}
	}
}
