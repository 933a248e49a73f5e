package cli

import (
	"context"
	"io"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/batch/output"
	"github.com/sheaf/sheaf/cmd/internal/api"
	"github.com/sheaf/sheaf/cmd/internal/api/web"
)

type serveOptions struct {
	listen   *listenFlags
	limits   web.Limits
	settings settingFlags
	patience time.Duration
	verbose  bool
}

func (a *app) serveCommand() *cobra.Command {
	o := serveOptions{limits: web.DefaultLimits()}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the jobs as an HTTP API, and work those that are submitted",
		Long: `Serves this database's jobs over HTTP, works submitted jobs by priority, and sends their webhooks.
It also stands in for the batch APIs of Spicrawl, Scrapa, Scavio and Firecrawl.
The first start makes a key and prints it on stdout, once.`,
		Example: `  sheaf serve
  curl -H "Authorization: Bearer $KEY" -d '{"urls": ["https://example.com"]}' http://127.0.0.1:8787/v1/batch`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return a.serve(&o) },
	}
	o.listen = addListenFlags(cmd, "127.0.0.1:8787", "the `ADDRESS` to listen on")
	flags := cmd.Flags()
	o.settings = addSettingFlags(flags, func(s *job.Setting) bool { return s.Key == "keep" || s.Key == "allow_private" }, false)
	flags.Lookup("keep").Usage = "how long results last after their job ends (default: as each dialect says)"
	flags.Lookup("allow-private").Usage = "let jobs and webhooks reach loopback and private addresses"
	a.addBrowserFlags(cmd)
	addLimitFlags(flags, &o.limits)
	flags.DurationVar(&o.patience, "client-timeout", clientPatience, "cut off a client that takes this `TIME` to send, or to go on reading")
	flags.BoolVarP(&o.verbose, "verbose", "v", false, "also log calls that only read")
	return cmd
}

const clientPatience = 30 * time.Second

func addLimitFlags(flags *pflag.FlagSet, l *web.Limits) {
	flags.IntVar(&l.Concurrency, "max-concurrency", l.Concurrency, "the most requests in flight, `N`, that one job may ask for")
	flags.IntVar(&l.Items, "max-items", l.Items, "the most items, `N`, in one call")
	flags.IntVar(&l.OpenItems, "max-open-items", l.OpenItems, "the most items, `N`, that appends can bring a job to")
	flags.IntVar(&l.BodyBytes, "max-body-bytes", l.BodyBytes, "the most `BYTES` in a request's body")
	flags.IntVar(&l.JobSettingsBytes, "max-settings-bytes", l.JobSettingsBytes, "the most `BYTES` of a job's settings")
	flags.IntVar(&l.ItemSettingsBytes, "max-item-settings-bytes", l.ItemSettingsBytes, "the most `BYTES` of an item's settings")
}

// site gives the API the operator's prices, manners and flags. The rest of the config file, credentials above all, is not for clients.
func (a *app) site(service *batch.Service, limits web.Limits, flags job.Patch) (web.Site, error) {
	own, err := a.settings(job.Defaults(), flags)
	site := web.Site{Service: service, Limits: limits, Defaults: job.Defaults(), AllowPrivate: own.AllowPrivate}
	d := &site.Defaults
	d.FetchPrice, d.BrowserPrice, d.UserAgent, d.PerHost, d.Rate = own.FetchPrice, own.BrowserPrice, own.UserAgent, own.PerHost, own.Rate
	if flags.Sets("keep") {
		site.Keep = &own.Keep
	}
	return site, err
}

func (a *app) serve(o *serveOptions) error {
	if l := o.limits; min(l.Concurrency, l.Items, l.OpenItems, l.BodyBytes, l.JobSettingsBytes, l.ItemSettingsBytes, int(o.patience)) <= 0 {
		return usagef("a limit must be more than 0")
	}
	given, err := o.settings.patch()
	if err != nil {
		return err
	}
	level := slog.LevelInfo
	if a.quiet {
		level = slog.LevelWarn
	} else if o.verbose {
		level = slog.LevelDebug
	}
	log := slog.New(slog.NewTextHandler(a.stderr, &slog.HandlerOptions{Level: level}))
	return a.withService(func(service *batch.Service) error {
		site, err := a.site(service, o.limits, given)
		if err != nil {
			return err
		}
		listener, url, err := o.listen.listen()
		if err != nil {
			return err
		}
		defer listener.Close()
		if err := a.ensureKey(service, a.stdout); err != nil {
			return err
		}
		ctx, done := a.signals.drainable(nil)
		defer done()
		courier := newCourier(service, func(e *job.Event) {
			log.Warn("webhook failed", "job", e.Job.ID, "event", e.Type, "attempts", e.Attempts, "status", e.Status, "error", e.LastError)
		}, func(err error) { log.Error("cannot send webhooks", "error", err) })
		server := &api.Server{Site: site, Courier: courier, Log: log, Patience: o.patience}
		log.Info("listening", "url", url, "db", a.dbPath(), "version", job.Version())

		var workers sync.WaitGroup
		workers.Go(func() { service.Serve(ctx, batch.ServeOptions{Open: openDestination, Log: log}) })
		workers.Go(func() { courier.Run(ctx) })
		stopNotice := context.AfterFunc(ctx, func() { log.Info("finishing what is in flight; a second signal stops at once") })
		defer stopNotice()
		err = server.Serve(ctx, listener)
		done()
		workers.Wait()
		return err
	})
}

func openDestination(j job.Job) (batch.Sink, func(), error) {
	target, err := output.Reserve(j.Destination, io.Discard)
	if err != nil {
		return nil, nil, err
	}
	sink, err := target.Begin(j.Settings.Shape)
	if err != nil {
		target.Release()
	}
	return sink, target.Release, err
}

// expose serves one job on listener while ctx lasts.
func (a *app) expose(ctx context.Context, service *batch.Service, j *job.Job, listener net.Listener) error {
	site, err := a.site(service, web.DefaultLimits(), nil)
	if err != nil {
		return err
	}
	site.OnlyJob, site.AllowPrivate = j.ID, j.Settings.AllowPrivate
	server := &api.Server{Site: site, Log: slog.New(slog.DiscardHandler), Patience: clientPatience}
	return server.Serve(ctx, listener)
}
