package batch

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/store"
)

// Submit stores a draft as a job that some process can work later, even after a power cut.
// If a job of the last 24 hours has the draft's idempotency key, it returns that one instead.
func (s *Service) Submit(draft *Draft, destination job.Destination) (job.Job, error) {
	claim := &Claim{store: s.store}
	defer signal(s.servable)
	defer claim.Release()
	origin := job.FromSubmit
	if draft.Terms.Dialect != "" {
		origin = job.FromAPI
	}
	if key := draft.Terms.Idempotency; key != "" {
		lock, err := s.store.Lock("idempotency "+key, time.Minute)
		if err != nil {
			return job.Job{}, err
		}
		defer lock.Release()
		if first, err := s.store.ByIdempotency(key, time.Now().Add(-24*time.Hour)); !errors.Is(err, ErrNoJob) {
			return first, err
		}
	}
	if err := s.create(claim, draft, destination, origin); err != nil {
		return claim.Job, err
	}
	return claim.Job, s.store.Sync()
}

// Create stores a claimed draft as a job, and extends the claim to it.
func (s *Service) Create(claim *Claim, draft *Draft, destination job.Destination) error {
	return s.create(claim, draft, destination, job.FromRun)
}

func (s *Service) create(claim *Claim, draft *Draft, destination job.Destination, origin job.Origin) (err error) {
	var id [6]byte
	rand.Read(id[:])
	j := job.Job{
		ID: hex.EncodeToString(id[:]), Origin: origin, Status: job.Queued, Settings: draft.Settings, Destination: destination,
		Terms: draft.Terms, Warnings: draft.Warnings, SubmittedAt: time.Now(),
	}
	j.Announcement = j.FirstAnnouncement()
	if j.Terms.Dialect == "" && draft.lockKey() != "" {
		j.InputKey, j.ResumeKey = draft.inputKey, draft.resumeKey
	}
	if err := s.signWebhook(&j.Settings.Webhook); err != nil {
		return err
	}
	if err := s.chooseSeries(&j); err != nil {
		return err
	}
	if err := claim.holdJob(j.ID, lockPatience); err != nil {
		return err
	}
	if err := s.store.CreateJob(&j); err != nil {
		return err
	}
	sieve := newSieve(&j.Settings, 0)
	claim.Job, err = s.store.AddItems(&j, draft.input.taken(sieve), func(stored *job.Job) error {
		stored.Open = draft.Settings.Open
		grow(stored, draft.Quote)
		return nil
	})
	if err != nil {
		_ = s.store.Delete(&j) // it is hidden, and what is left of it is swept later
	}
	return err
}

func grow(j *job.Job, quote Quote) {
	j.NextSeq += quote.Entries
	j.Progress.Total += quote.Items
	j.Estimate += quote.Estimate
	if j.Terms.Key != 0 && !j.Terms.Metered {
		j.Held += quote.Uncapped
	}
}

// chooseSeries works out what the since setting stands for, and brings that history up to date.
func (s *Service) chooseSeries(j *job.Job) error {
	since := j.Settings.Since
	if since == "" {
		return nil
	}
	j.Series = store.SeriesOfName(j, since)
	earlier, err := s.store.Find(since)
	if since == "last" {
		earlier, err = s.store.LastDelivered() // a night that crashed must hide no change
	}
	switch {
	case err != nil && !errors.Is(err, ErrNoJob):
		return err
	case err != nil || since == j.Settings.Name || since == earlier.Settings.Name:
	case s.store.CheckIntact(&earlier) != nil:
		j.Warnings = append(j.Warnings, fmt.Sprintf("job %s has expired, so every page is new; a --name that --since follows does not expire", earlier.ID))
		j.Series = store.SeriesOfJob(earlier.ID)
	default:
		j.Series = store.SeriesOfJob(earlier.ID)
	}
	sources, err := s.store.UpdateHistory(j.Series)
	if sources == 0 && since != "last" && since != j.Settings.Name {
		j.Warnings = append(j.Warnings, fmt.Sprintf("no delivered job is named %q, so every page is new; give this job that name with --name to compare the next one with it", since))
	}
	return err
}
