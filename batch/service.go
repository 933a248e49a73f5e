// Package batch runs scraping jobs. It checks and stores them, works them within their limits and budgets,
// and hands each result to a sink once it is committed. The command line is a thin layer over it.
package batch

import (
	"errors"
	"fmt"
	"math"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/fetcher"
	"github.com/sheaf/sheaf/store"
)

// A Service works the jobs of one database. It is safe for concurrent use, and several processes
// can each have one on the same file.
type Service struct {
	store    *store.Store
	fetcher  *fetcher.Fetcher
	engine   *engine
	servable chan struct{} // a job may have become servable
}

// Options adapt a Service. The zero value is right for most programs.
type Options struct {
	Fetcher fetcher.Options
	// Browser makes the browser, which shares the fetcher's policies. With none, pages that need one fail.
	Browser func(*fetcher.Fetcher) Browser
}

// Open opens the database at path, and creates it if need be.
func Open(path string, options Options) (*Service, error) {
	files, inFlight := OpenFileLimit()
	if files < leastFiles {
		return nil, fmt.Errorf("this process may open only %d files, and sheaf needs %d; raise the limit with \"ulimit -n 1024\"", files, leastFiles)
	}
	db, err := store.Open(path)
	if err != nil {
		return nil, err
	}
	if options.Fetcher.IdleConnections == 0 {
		options.Fetcher.IdleConnections = max(1, min(512, files/8))
	}
	s := &Service{store: db, fetcher: fetcher.New(options.Fetcher), servable: make(chan struct{}, 1)}
	var browser Browser = noBrowser{}
	if options.Browser != nil {
		browser = options.Browser(s.fetcher)
	}
	s.engine = startEngine(db, s.fetcher, browser, inFlight)
	return s, nil
}

// leastFiles leaves room for one request. With fewer, it might be a look-up or the system's certificates that found no descriptor,
// and Go reports both as a fault of the host.
const leastFiles = 40

// OpenFileLimit gives the process's limit of open files, and how many requests in flight that allows.
func OpenFileLimit() (files, inFlight int) {
	// A request in flight can hold two sockets and a temporary file. The rest is for idle connections and our own files.
	files = openFileLimit()
	return files, max(1, (files-32)/3)
}

// CheckDatabase reads the whole database for damage, and gives its size.
func (s *Service) CheckDatabase() (bytes int64, err error) {
	if err := s.store.Check(); err != nil {
		return 0, err
	}
	return s.store.Size()
}

// Close frees all that the service holds. All work must have ended.
func (s *Service) Close() error {
	s.engine.stop()
	s.engine.browser.Close()
	s.fetcher.Close()
	return s.store.Close()
}

// ErrNoJob says that a reference names no job, or more than one.
var ErrNoJob = store.ErrNoJob

// ErrLost says that the database is damaged or gone, so that trying again cannot help.
var ErrLost = store.ErrLost

// Find gives the job that ref stands for: "last", an id, a name's newest job, or a unique prefix of an id.
func (s *Service) Find(ref string) (job.Job, error) { return s.store.Find(ref) }

// Jobs lists the jobs, newest first.
func (s *Service) Jobs() ([]job.Job, error) { return s.store.Jobs("", math.MaxInt64, -1) }

// JobsBefore lists up to limit jobs whose No is below before, newest first. A status, if given, chooses among them.
func (s *Service) JobsBefore(status job.Status, before int64, limit int) ([]job.Job, error) {
	return s.store.Jobs(status, before, limit)
}

// Job gives the job with exactly this id.
func (s *Service) Job(id string) (job.Job, error) { return s.store.ByID(id) }

// Superseded reports whether a later job has delivered to j's output, over which j would write older pages.
func (s *Service) Superseded(j job.Job) (bool, error) { return s.store.Superseded(&j) }

// Counts gives the number of jobs in each status, and the sum of their counters.
func (s *Service) Counts() (map[job.Status]int64, job.Progress, error) { return s.store.Counts() }

// Undelivered gives the job that an earlier run of the draft left undelivered, if there is one.
func (s *Service) Undelivered(draft *Draft) (j job.Job, found bool, err error) {
	j, err = s.store.Undelivered(draft.resumeKey)
	if errors.Is(err, ErrNoJob) {
		return j, false, nil
	}
	return j, err == nil, err
}
