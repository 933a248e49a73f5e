package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"text/tabwriter"
	"time"
)

// compare lets the tools take turns, so that a change in the machine's speed meets them all, and prints their figures.
func compare(ctx context.Context, o *options, sites *origin, out io.Writer) error {
	scratch, err := os.MkdirTemp("", "sheaf-lab-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	b := bench{urls: filepath.Join(scratch, "urls.txt"), dir: filepath.Join(scratch, "run")}
	if err := os.WriteFile(b.urls, []byte(sites.list()), 0o644); err != nil {
		return err
	}
	tools := o.peers
	if o.sheaf != "" {
		tools = append([]string{"sheaf"}, tools...)
	}
	runs := map[string][]measurement{}
	for range o.runs {
		for _, tool := range tools {
			m, err := measure(ctx, tool, o, sites, b)
			if err != nil {
				return fmt.Errorf("%s: %w", tool, err)
			}
			runs[tool] = append(runs[tool], m)
		}
	}

	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintf(table, "%s\twall_s\tcpu_s\tpeak_mb\tpages\trequests\tthrottled\tpeak_per_host\n", o.scenario.name)
	summaries := map[string]measurement{}
	for _, tool := range tools {
		m := summarize(runs[tool])
		summaries[tool] = m
		fmt.Fprintf(table, "%s\t%.2f\t%.2f\t%d\t%d\t%d\t%d\t%d\n", tool, m.wall.Seconds(), m.cpu.Seconds(), m.peakBytes>>20, m.pages, m.requests, m.throttled, m.mostOnAHost)
	}
	if sites.note != "" {
		fmt.Fprintln(table, sites.note)
	}
	if ours, measured := summaries["sheaf"]; measured {
		fmt.Fprintf(table, "sheaf's database is %d%% the size of its %.2f MB of output\n", 100*ours.databaseBytes/ours.outputBytes, float64(ours.outputBytes)/1e6)
		for _, peer := range o.peers {
			fmt.Fprintf(table, "sheaf runs at %.2fx the speed of %s\n", summaries[peer].wall.Seconds()/ours.wall.Seconds(), peer)
		}
	}
	return table.Flush()
}

// summarize takes medians, but the worst run for pages and for manners.
func summarize(runs []measurement) measurement {
	sum := runs[0]
	for _, m := range runs {
		sum.pages, sum.throttled, sum.mostOnAHost = min(sum.pages, m.pages), max(sum.throttled, m.throttled), max(sum.mostOnAHost, m.mostOnAHost)
	}
	sum.wall = median(runs, func(m measurement) time.Duration { return m.wall })
	sum.cpu = median(runs, func(m measurement) time.Duration { return m.cpu })
	sum.peakBytes = median(runs, func(m measurement) int64 { return m.peakBytes })
	sum.requests = median(runs, func(m measurement) int { return m.requests })
	return sum
}

func median[T ~int | ~int64](runs []measurement, figure func(measurement) T) T {
	var figures []T
	for _, m := range runs {
		figures = append(figures, figure(m))
	}
	slices.Sort(figures)
	return (figures[(len(figures)-1)/2] + figures[len(figures)/2]) / 2
}
