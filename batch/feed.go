package batch

import (
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

// A Feed adds items to an open job. It serves one goroutine.
type Feed struct {
	service *Service
	no      int64
	// Reopens lets an append add to a job that is closed, or has completed, unless something stopped it.
	Reopens bool
	// MostItems, if not zero, is the most that the job may hold.
	MostItems int64
	// Untrusted says that the items are not from whoever gave the job its credentials, so they may not say where those go.
	Untrusted bool

	checked *sieve // knows the job's items up to its nextSeq
}

// Feed gives a way to add to j, which any process may be working meanwhile.
func (s *Service) Feed(j job.Job) *Feed { return &Feed{service: s, no: j.No} }

// Append checks an input whole, and adds all of it or none. With skipInvalid, bad entries become skipped items
// even if the job would refuse them.
func (f *Feed) Append(input Input, skipInvalid bool) (j job.Job, quote Quote, err error) {
	db := f.service.store
	lock, err := db.LockAppend(f.no, 10*time.Minute)
	if err != nil {
		return j, quote, err
	}
	defer lock.Release()
	if j, err = db.Job(f.no); err != nil {
		return j, quote, err
	}
	if err := f.checkOpen(&j); err != nil {
		return j, quote, err
	}
	j.Settings.SkipInvalid = j.Settings.SkipInvalid || skipInvalid
	if err := f.catchUp(&j); err != nil {
		return j, quote, err
	}
	// The sieve can tell a repeat only once, so the second pass goes by the first one's choices.
	var taken seqSet
	var diverting InputError
	sieve := f.checked
	f.checked = nil
	if quote, err = inspect(sieve, input, func(item *job.Item) {
		taken.add(item.Seq - j.NextSeq)
		if f.Untrusted && j.Settings.Diverted(item) {
			diverting.add(item, "an item cannot set proxy or header_hosts in someone else's job that has credentials")
		}
	}); err != nil {
		return j, quote, err
	}
	if diverting.Count > 0 {
		return j, quote, &diverting
	}
	if total := j.Progress.Total + quote.Items; f.MostItems > 0 && total > f.MostItems {
		return j, quote, refuse("that would make %d items, and a job takes at most %d", total, f.MostItems)
	}
	again, firstSeq := newSieve(&j.Settings, j.NextSeq), j.NextSeq
	again.seen = nil
	j, err = db.AddItems(&j, func(yield func(job.Item, error) bool) {
		for item, err := range input.taken(again) {
			if (err != nil || taken.has(item.Seq-firstSeq)) && !yield(item, err) {
				return
			}
		}
	}, func(stored *job.Job) error {
		if err := f.checkOpen(stored); err != nil {
			return err
		}
		if stored.Status.Finished() {
			stored.Reopen()
		}
		grow(stored, quote)
		return nil
	})
	if err == nil {
		f.checked = sieve
		f.service.changed(f.no)
		err = db.Sync()
	}
	return j, quote, err
}

// catchUp shows the sieve the items that it has not seen, if the job drops repeats.
func (f *Feed) catchUp(j *job.Job) error {
	if f.checked == nil {
		f.checked = newSieve(&j.Settings, 0)
	}
	sieve := f.checked
	if j.Settings.Dedupe {
		for item, err := range f.service.store.AllItems(j, sieve.nextSeq) {
			if err != nil {
				return err
			}
			sieve.isRepeat(&item)
		}
	}
	settings := j.Settings
	sieve.plans, sieve.nextSeq, sieve.repeats = newPlans(&settings), j.NextSeq, 0
	return nil
}

func (f *Feed) checkOpen(j *job.Job) error {
	if !j.Open && (!f.Reopens || j.StoppedReason != "" || j.Expired) {
		return j.Refuse("is not open, so it takes no more items")
	}
	return nil
}

// A seqSet is a set of small numbers, a bit each.
type seqSet []byte

func (s *seqSet) add(n int64) {
	for int64(len(*s)) <= n/8 {
		*s = append(*s, 0)
	}
	(*s)[n/8] |= 1 << (n % 8)
}

func (s seqSet) has(n int64) bool { return n/8 < int64(len(s)) && s[n/8]&(1<<(n%8)) != 0 }
