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

// Submit stores a draft as a job that some process can work later.
func (s *Service) Submit(draft *Draft, destination job.Destination) (job.Job, error) {
	claim := &Claim{store: s.store}
	defer claim.Release()
	err := s.create(claim, draft, destination, job.FromSubmit)
	return claim.Job, err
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
		InputKey: draft.lockKey(), SubmittedAt: time.Now(),
	}
	if j.InputKey != "" {
		j.ResumeKey = draft.resumeKey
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
	return err
}

func grow(j *job.Job, quote Quote) {
	j.NextSeq += quote.Entries
	j.Progress.Total += quote.Items
	j.Estimate += quote.Estimate
}

// chooseSeries works out what the since setting stands for, and brings that history up to date.
func (s *Service) chooseSeries(j *job.Job) error {
	since := j.Settings.Since
	if since == "" {
		return nil
	}
	j.Series = store.SeriesOfName(since)
	earlier, err := s.store.Find(since)
	if since == "last" {
		earlier, err = s.store.LastDelivered() // a night that crashed must hide no change
	}
	switch {
	case err != nil && !errors.Is(err, ErrNoJob):
		return err
	case err != nil || since == j.Settings.Name || since == earlier.Settings.Name:
	case earlier.Expired:
		return refuse("since: job %s has expired, so there is nothing to compare with; a job that is followed by --name does not expire", earlier.ID)
	default:
		j.Series = store.SeriesOfJob(earlier.ID)
	}
	sources, err := s.store.UpdateHistory(j.Series)
	if sources == 0 && since != "last" && since != j.Settings.Name {
		j.Warnings = append(j.Warnings, fmt.Sprintf("no delivered job is named %q, so every page is new; give this job that name with --name to compare the next one with it", since))
	}
	return err
}
