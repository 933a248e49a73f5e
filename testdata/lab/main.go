// Command lab times sheaf beside other scrapers, against sites that it serves on loopback. README.md gives the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
)

// options are what the command line says.
type options struct {
	scenario    scenario
	peers       []string
	runs, most  int
	seed        uint64
	serve       bool
	corpus      string
	sheaf, curl string
	sheafFlags  []string
	node        string
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "lab:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out io.Writer) error {
	if len(args) > 0 && args[0] == collyCommand {
		return scrapeWithColly(args[1:])
	}
	o, err := parse(args)
	if err != nil {
		return err
	}
	sites, err := startOrigin(o)
	if err != nil {
		return err
	}
	defer sites.close()
	if o.serve {
		if _, err := io.WriteString(out, sites.list()); err != nil {
			return err
		}
		<-ctx.Done()
		return nil
	}
	return compare(ctx, o, sites, out)
}

func parse(args []string) (*options, error) {
	o, flags := &options{}, flag.NewFlagSet("lab", flag.ExitOnError)
	flags.StringVar(&o.sheaf, "sheaf", "", "the `binary` to measure; without it only the peers run")
	flags.Func("peers", "the `list` of peers, which may be empty (default: the scenario's own)", func(list string) error {
		o.peers = append([]string{}, strings.FieldsFunc(list, func(r rune) bool { return r == ',' })...)
		return nil
	})
	flags.IntVar(&o.runs, "runs", 3, "how often each tool runs")
	flags.IntVar(&o.most, "urls", 0, "take only so many of the scenario's URLs")
	flags.Uint64Var(&o.seed, "seed", 1, "lays out the hosts of the web scenario")
	flags.BoolVar(&o.serve, "serve", false, "measure nothing: print the scenario's URLs, and serve them until interrupted")
	flags.StringVar(&o.corpus, "corpus", "", "the `folder` of NAME.html.gz pages, for markdown and html")
	flags.StringVar(&o.curl, "curl", "curl", "the curl `program`, which must have --parallel-max-host")
	flags.StringVar(&o.node, "node-peers", "node", "the `folder` of the peers for Node, after npm install")
	flags.Usage = func() {
		fmt.Fprintln(flags.Output(), "Usage: lab [flags] markdown|html|small|web|apps|mixed [more flags for sheaf run]")
		flags.PrintDefaults()
	}
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	all := scenarios()
	i := slices.IndexFunc(all, func(s scenario) bool { return s.name == flags.Arg(0) })
	if i < 0 {
		flags.Usage()
		return nil, errors.New("name a scenario")
	}
	o.scenario, o.sheafFlags = all[i], flags.Args()[1:]
	if o.peers == nil {
		o.peers = o.scenario.peers
	}
	if o.runs < 1 {
		return nil, errors.New("-runs must be at least 1")
	}
	return o, nil
}
