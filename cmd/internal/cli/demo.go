package cli

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/batch/output"
	"github.com/sheaf/sheaf/cmd/internal/demo"
)

func (a *app) demoCommand() *cobra.Command {
	var settings settingFlags
	var out *outputFlags
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Scrape a sample site that is built in; needs no network",
		Long: `Starts a small shop on loopback, with a redirect, a missing page, a flaky page and a rate limit, and runs a job on it.
The job is kept only if --db or SHEAF_DB names a database.`,
		Example: `  sheaf demo
  sheaf demo --main-content --extract name=h1 --extract price=.price -o teas.csv`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return a.demo(settings, out) },
	}
	out = addOutputFlags(cmd)
	a.addWorkFlags(cmd)
	settings = addSettingFlags(cmd.Flags(), func(s *job.Setting) bool { return s.Key != "open" && s.Key != "proxy" }, true)
	return cmd
}

func (a *app) demo(flags settingFlags, out *outputFlags) error {
	settings, err := flags.adjusted(job.Defaults())
	if err != nil {
		return err
	}
	passing := a.namedDB() == ""
	if passing {
		dir, err := os.MkdirTemp("", "sheaf-demo-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		a.db = filepath.Join(dir, "demo.db")
	}
	destination, err := out.destination(job.Destination{}, &settings, a.dbPath())
	if err != nil {
		return err
	}
	site, err := demo.Start()
	if err != nil {
		return err
	}
	defer site.Close()
	var items []job.Item
	for _, url := range site.URLs() {
		items = append(items, job.NewItem(url))
	}
	draft, err := batch.Check(batch.Items(items...), settings)
	if err != nil {
		return err
	}
	a.notice("scraping %s of a sample shop at %s", count(len(items), "page"), site.URL)
	return a.withDraft(draft, destination, func(service *batch.Service, claim *batch.Claim, target *output.Target) error {
		if err := service.Create(claim, draft, destination); err != nil {
			return err
		}
		return a.work(service, claim, target, workOptions{passing: passing})
	})
}
