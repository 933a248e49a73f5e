package cli

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/input"
	"github.com/sheaf/sheaf/batch/job"
)

// inputFlags say how the input is read, and which of it is taken.
type inputFlags struct {
	options        input.Options
	form, shard    string
	sitemaps       []string
	match, noMatch []string
}

func addInputFlags(flags *pflag.FlagSet) *inputFlags {
	f := &inputFlags{}
	flags.StringArrayVar(&f.sitemaps, "sitemap", nil, "take the pages of the sitemap or sitemap index at this `URL`")
	flags.StringArrayVar(&f.match, "match", nil, "take only URLs in which this `REGEXP` matches")
	flags.StringArrayVar(&f.noMatch, "no-match", nil, "leave out URLs in which this `REGEXP` matches")
	flags.StringVar(&f.shard, "shard", "", "take part `I/N` of the list, split by host; I counts from 0")
	flags.StringVar(&f.options.URLColumn, "url-column", "", "the `COLUMN` of a table that holds the URLs, by heading or number")
	flags.StringVar(&f.options.IDColumn, "id-column", "", "the `COLUMN` of a table that gives external_id")
	flags.StringVar(&f.form, "input-format", "", "the input's `FORM`: text, json, jsonl, csv, tsv or sitemap (default: detected)")
	flags.StringVar(&f.options.Encoding, "encoding", "", "the `ENCODING` of input that is not Unicode, such as windows-1252")
	return f
}

// parse gives the reading options, and an Input that lacks only its entries.
func (f *inputFlags) parse(notice func(string)) (options input.Options, in batch.Input, err error) {
	options = f.options
	options.Form, options.Notice = input.Form(strings.ToLower(f.form)), notice
	if !slices.Contains([]input.Form{input.Detect, input.Text, input.JSON, input.JSONL, input.CSV, input.TSV, input.Sitemap}, options.Form) {
		return options, in, usagef("--input-format: want text, json, jsonl, csv, tsv or sitemap")
	}
	if in.Shard, err = parseShard(f.shard); err != nil {
		return options, in, err
	}
	for _, typed := range f.sitemaps {
		u, err := job.ParseTyped(typed)
		if err != nil {
			return options, in, usagef("--sitemap: %w; give a sitemap file as an argument", err)
		}
		u.User = nil
		in.Sitemaps = append(in.Sitemaps, u)
	}
	match, err := anyPattern("--match", f.match)
	if err != nil {
		return options, in, err
	}
	noMatch, err := anyPattern("--no-match", f.noMatch)
	if match != nil || noMatch != nil {
		in.Filter = fmt.Sprintf("%q %q", f.match, f.noMatch)
		in.Match = func(url string) bool {
			return (match == nil || match.MatchString(url)) && (noMatch == nil || !noMatch.MatchString(url))
		}
	}
	return options, in, err
}

func parseShard(text string) (shard batch.Shard, err error) {
	if text == "" {
		return shard, nil
	}
	index, count, _ := strings.Cut(text, "/")
	if shard.Index, err = strconv.ParseUint(index, 10, 32); err == nil {
		shard.Count, err = strconv.ParseUint(count, 10, 32)
	}
	if err != nil || shard.Index >= shard.Count {
		return shard, usagef("--shard: want I/N with I from 0 to N-1, such as 0/3")
	}
	return shard, nil
}

// anyPattern matches where one of patterns does. It is nil for none.
func anyPattern(flag string, patterns []string) (*regexp.Regexp, error) {
	if len(patterns) == 0 {
		return nil, nil
	}
	for _, pattern := range patterns {
		if _, err := regexp.Compile(pattern); err != nil {
			return nil, usagef("%s: %w", flag, err)
		}
	}
	return regexp.Compile("(?:" + strings.Join(patterns, ")|(?:") + ")")
}

// A reading is the input of a command. Close it when done.
type reading struct {
	*input.List
	input    batch.Input
	sitemaps []string
}

// read reads the arguments, or stdin if there are none. It fetches nothing.
func (a *app) read(args []string, flags *inputFlags) (*reading, error) {
	options, in, err := flags.parse(func(message string) { a.notice("%s", message) })
	if err != nil {
		return nil, err
	}
	if len(args)+len(flags.sitemaps) == 0 && !isTerminal(a.stdin) {
		args = []string{"-"}
	}
	r := &reading{List: input.NewList(options), input: in, sitemaps: flags.sitemaps}
	r.input.Entries = r.All()
	for i, arg := range args {
		if arg == "-" {
			err = r.AddReader("stdin", a.stdin)
		} else {
			err = r.AddArgument(arg, i+1)
		}
		if err != nil {
			r.Close()
			return nil, err
		}
	}
	return r, nil
}

// fetchSitemaps adds the pages of the given sitemaps, and of those that index files name.
func (r *reading) fetchSitemaps(urls []string, settings job.Settings) error {
	downloader := batch.NewDownloader(settings, input.MaxSitemapBytes)
	defer downloader.Close()
	return r.AddSitemaps(urls, func(u job.URL, policy job.Policy) ([]byte, job.Policy, error) {
		return downloader.Get(context.Background(), u, policy)
	})
}
