package cli

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/cmd/internal/demo"
	"github.com/sheaf/sheaf/fetcher"
	"github.com/sheaf/sheaf/render/browser"
	"github.com/sheaf/sheaf/tui"
)

// A finding is the outcome of one check.
type finding struct{ verdict, text string }

const (
	fine    = "ok"
	notable = "note" // sheaf works, but not in full
	broken  = "FAIL"
)

func (a *app) doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "doctor",
		Short:   "Check the database, the browser, the proxy and the open-file limit",
		Long:    "Checks what sheaf depends on, and exits with 1 if something is broken. It connects only to your proxies and to a page of its own.",
		Example: "  sheaf doctor",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			settings, err := a.settings(job.Defaults())
			if err != nil {
				return err
			}
			code := exitOK
			for _, check := range []struct {
				name string
				run  func(*job.Settings) finding
			}{{"database", a.checkDatabase}, {"browser", a.checkBrowser}, {"proxy", checkProxies}, {"open files", checkOpenFiles}} {
				found := check.run(&settings)
				if found.verdict == broken {
					code = exitTrouble
				}
				if _, err := fmt.Fprintf(a.stdout, "%-5s %-11s %s\n", found.verdict, check.name, tui.Printable(found.text)); err != nil {
					return err
				}
			}
			return code
		},
	}
	a.addBrowserFlags(cmd)
	return cmd
}

func (a *app) checkDatabase(*job.Settings) (found finding) {
	err := a.withService(func(service *batch.Service) error {
		size, err := service.CheckDatabase()
		if err != nil {
			return err
		}
		jobs, err := service.Jobs()
		found = finding{fine, fmt.Sprintf("%s: %s in %s", a.dbPath(), count(len(jobs), "job"), humanize.Bytes(uint64(size)))}
		return err
	})
	if err != nil {
		return finding{broken, err.Error()}
	}
	return found
}

// checkBrowser loads a page of the sample site, with a database of its own so that it does not depend on the first check.
func (a *app) checkBrowser(*job.Settings) (found finding) {
	site, err := demo.Start()
	if err != nil {
		return finding{broken, err.Error()}
	}
	defer site.Close()
	dir, err := os.MkdirTemp("", "sheaf-doctor-")
	if err != nil {
		return finding{broken, err.Error()}
	}
	defer os.RemoveAll(dir)
	settings := job.Defaults()
	settings.Render, settings.MaxAttempts = job.RenderAlways, 1
	scratch := *a
	scratch.db = filepath.Join(dir, "doctor.db")
	err = scratch.withService(func(service *batch.Service) error {
		draft, err := batch.Check(batch.Items(job.NewItem(site.URLs()[0])), settings)
		if err != nil {
			return err
		}
		return service.Scrape(context.Background(), draft, batch.SinkFunc(func(r *job.Result) error {
			found = finding{fine, "started, and rendered a page in " + tui.Roughly(r.Duration)}
			if r.Failure != nil {
				found = finding{broken, r.Failure.Message}
			}
			return nil
		}))
	})
	if err != nil {
		return finding{broken, err.Error()}
	}
	if found.verdict == broken && a.browserOptions() == (browser.Options{}) && browser.New(nil, browser.Options{}).Available() != nil {
		found.verdict = notable // only pages that need JavaScript will fail
	}
	return found
}

func checkProxies(settings *job.Settings) finding {
	proxies, err := fetcher.EnvironmentProxies()
	if len(settings.Proxy) > 0 {
		proxies = settings.Proxy
	} else if err != nil {
		return finding{broken, err.Error()}
	}
	if len(proxies) == 0 {
		return finding{fine, "none; requests go direct"}
	}
	for _, proxy := range proxies {
		u, _ := url.Parse(proxy) // both sources have checked it
		conn, err := net.DialTimeout("tcp", fetcher.ProxyAddress(u), 5*time.Second)
		if err != nil {
			return finding{broken, err.Error()}
		}
		conn.Close()
	}
	return finding{fine, count(len(proxies), "proxy") + " reached; credentials were not tried"}
}

func checkOpenFiles(settings *job.Settings) finding {
	files, inFlight := batch.OpenFileLimit()
	text := fmt.Sprintf("%s, enough for %s in flight", humanize.Comma(int64(files)), count(inFlight, "request"))
	if inFlight < settings.Concurrency {
		return finding{notable, fmt.Sprintf("%s of the %d asked for; raise it with \"ulimit -n\"", text, settings.Concurrency)}
	}
	return finding{fine, text}
}
