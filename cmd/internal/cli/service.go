package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/adrg/xdg"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/fetcher"
	"github.com/sheaf/sheaf/render/browser"
)

// namedDB is the database that a flag or a variable names, if any. Commands that sheaf suggests must repeat it.
func (a *app) namedDB() string { return cmp.Or(a.db, os.Getenv("SHEAF_DB")) }

func (a *app) dbPath() string {
	return cmp.Or(a.namedDB(), a.config.db, filepath.Join(xdg.DataHome, "sheaf", "sheaf.db"))
}

// withService runs do with the database open.
func (a *app) withService(do func(*batch.Service) error) error {
	service, err := batch.Open(a.dbPath(), batch.Options{Browser: func(f *fetcher.Fetcher) batch.Browser { return browser.New(f, a.browserOptions()) }})
	if err != nil {
		return err
	}
	err = do(service)
	if closeErr := service.Close(); closeErr != nil && codeOf(err) == exitOK {
		return closeErr
	}
	return err
}

// withJob runs do on the job that ref stands for.
func (a *app) withJob(ref string, do func(*batch.Service, job.Job) error) error {
	return a.withService(func(service *batch.Service) error {
		j, err := service.Find(ref)
		if err != nil {
			return err
		}
		return do(service, j)
	})
}

// suggest spells out a command on a job of this database.
func (a *app) suggest(verb string, j *job.Job, flags ...string) string {
	words := append([]string{"sheaf", verb, j.ID}, flags...)
	if db := a.namedDB(); db != "" {
		words = append(words, "--db", shellWord(db))
	} else if a.configPath != "" && a.config.db != "" {
		words = append(words, "--config", shellWord(a.configPath))
	}
	return strings.Join(words, " ")
}
