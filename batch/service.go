// Package batch runs scraping jobs. It checks and stores them, works them within their limits and budgets,
// and hands each result to a sink once it is committed. The command line is a thin layer over it.
package batch

import (
	"fmt"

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

// ErrLost says that the database is damaged or gone, so that trying again cannot help.
var ErrLost = store.ErrLost

// CheckDatabase reads the whole database for damage, and gives its size.
func (s *Service) CheckDatabase() (bytes int64, err error) {
	if err := s.store.Check(); err != nil {
		return 0, err
	}
	return s.store.Size()
}

// DatabaseSize is the length of the database file, in bytes.
func (s *Service) DatabaseSize() (int64, error) { return s.store.Size() }

// Close frees all that the service holds. All work must have ended.
func (s *Service) Close() error {
	s.engine.stop()
	s.engine.browser.Close()
	s.fetcher.Close()
	return s.store.Close()
}
