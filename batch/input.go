package batch

import (
	"fmt"
	"iter"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/sheaf/sheaf/batch/job"
)

// An Input is the entries for a job, and which of them to take. Each entry's seq is its place among all of them.
type Input struct {
	// Entries is read more than once, and must give the same each time.
	Entries iter.Seq2[job.Item, error]
	// Match, if set, says which URLs to take.
	Match func(url string) bool
	// Filter tells one Match from another, for an input that is identified by its Sitemaps.
	Filter string
	Shard  Shard
	// Sitemaps are the URLs from which the Discovered entries came. They identify the input in place of those.
	Sitemaps []job.URL
}

// Items makes an Input of items, such as job.NewItem gives.
func Items(items ...job.Item) Input {
	return Input{Entries: func(yield func(job.Item, error) bool) {
		for _, item := range items {
			if !yield(item, nil) {
				return
			}
		}
	}}
}

// A Shard is one of Count parts of a list, split by host. The zero value is the whole list.
type Shard struct{ Index, Count uint64 }

// has depends on the host alone, so that every machine and every version of sheaf splits a list alike.
func (s Shard) has(host string) bool { return s.Count == 0 || xxh3.HashString(host)%s.Count == s.Index }

// An InputError refuses input or settings. Nothing was stored.
type InputError struct {
	Problems  []string // the first few
	Count     int
	Advice    string
	TooCostly bool // the fault is an item's price, against max_cost
}

// shownProblems is how many bad entries a refusal names.
const shownProblems = 20

func refuse(format string, args ...any) *InputError {
	return &InputError{Problems: []string{fmt.Sprintf(format, args...)}, Count: 1}
}

func (e *InputError) add(item *job.Item, problem string) {
	if e.Count++; e.Count > shownProblems {
		return
	}
	place := item.Place.String()
	if place == "" {
		place = fmt.Sprintf("item %d", item.Seq)
	}
	if item.URL != "" {
		problem += fmt.Sprintf(": %.120q", job.HideCredentials(item.URL))
	}
	e.Problems = append(e.Problems, place+": "+problem)
}

func (e *InputError) Error() string {
	lines := e.Problems
	if more := e.Count - len(lines); more > 0 {
		lines = append(lines[:len(lines):len(lines)], fmt.Sprintf("and %d more", more))
	}
	if e.Advice != "" {
		lines = append(lines[:len(lines):len(lines)], e.Advice)
	}
	return strings.Join(lines, "\n")
}

// A sieve numbers the entries of an input, finds what is wrong with each, and drops repeats.
type sieve struct {
	plans   *plans
	nextSeq int64
	seen    map[xxh3.Uint128]struct{} // nil unless the job drops repeats
	repeats int64
}

func newSieve(settings *job.Settings, firstSeq int64) *sieve {
	s := &sieve{plans: newPlans(settings), nextSeq: firstSeq}
	if settings.Dedupe {
		s.seen = map[xxh3.Uint128]struct{}{}
	}
	return s
}

// A candidate is an entry that matched and is no repeat. It has a plan unless it has a Problem.
type candidate struct {
	job.Item
	plan *plan
}

func (s *sieve) sift(input Input) iter.Seq2[candidate, error] {
	return func(yield func(candidate, error) bool) {
		for item, err := range input.Entries {
			if err == nil && s.nextSeq >= job.MaxSeq {
				err = refuse("a job holds at most %d entries", int64(job.MaxSeq))
			}
			if err != nil {
				yield(candidate{}, err)
				return
			}
			c := candidate{Item: item}
			c.Seq = s.nextSeq
			s.nextSeq++
			if input.Match != nil && c.URL != "" && !input.Match(c.URL) {
				continue
			}
			if c.Problem == "" {
				if c.plan, err = s.plans.of(&c.Item); err != nil {
					c.Problem = err.Error()
				}
			}
			if s.isRepeat(&c.Item) {
				s.repeats++
			} else if !yield(c, nil) {
				return
			}
		}
	}
}

// isRepeat reports whether an earlier entry asked for the same page with the same settings.
func (s *sieve) isRepeat(item *job.Item) bool {
	if s.seen == nil || item.Problem != "" {
		return false
	}
	key := xxh3.HashString128(item.Page() + " " + item.Overrides)
	_, repeat := s.seen[key]
	s.seen[key] = struct{}{}
	return repeat
}

// taken yields the items that a job takes from the input.
func (in Input) taken(s *sieve) iter.Seq2[job.Item, error] {
	return func(yield func(job.Item, error) bool) {
		for c, err := range s.sift(in) {
			if (err != nil || in.Shard.has(c.Host)) && !yield(c.Item, err) {
				return
			}
		}
	}
}
