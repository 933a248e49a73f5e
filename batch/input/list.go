// Package input reads lists of URLs as people save them: text, JSON, JSON Lines, CSV, TSV and sitemaps, gzipped or not.
// A bad entry becomes an item with a Problem. Only what spoils a whole source is an error.
package input

import (
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"github.com/sheaf/sheaf/batch/job"
)

// A Form is the syntax of a source.
type Form string

// The forms.
const (
	Detect  Form = ""
	Text    Form = "text"
	JSON    Form = "json"
	JSONL   Form = "jsonl"
	CSV     Form = "csv"
	TSV     Form = "tsv"
	Sitemap Form = "sitemap"
)

// Options say how sources are read.
type Options struct {
	Form     Form
	Encoding string // a WHATWG label; UTF-8 if empty. A byte order mark beats it.
	// URLColumn and IDColumn name columns of a table, by heading or by number from 1.
	URLColumn, IDColumn string
	// Notice is told of what was passed over.
	Notice func(message string)
}

// An Error is a source that cannot be read as a list.
type Error struct {
	Place job.Place
	Err   error
}

func (e *Error) Error() string { return e.Place.String() + ": " + e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// A List gathers the entries of several sources, in a temporary file once they are many. Close it when done.
type List struct {
	// Settings are those that stood beside the items of JSON sources.
	Settings job.Patch

	options Options
	spool   spool
	indexed []sitemapRef // named by sitemap indexes, and not fetched yet

	indexedCount, indexedBytes int // of all that indexes have named
}

// NewList makes an empty list.
func NewList(options Options) *List { return &List{options: options} }

// Close frees the list's file.
func (l *List) Close() { l.spool.close() }

// All yields the entries in order. It can be used many times.
func (l *List) All() iter.Seq2[job.Item, error] { return l.spool.all() }

// AddReader adds the entries of a source. The extension of its name is a hint to its form.
func (l *List) AddReader(name string, r io.Reader) error {
	s := &source{name: name, options: l.options, emit: l.spool.add, settings: &l.Settings}
	s.index = func(item job.Item) error {
		l.indexed = append(l.indexed, sitemapRef{Item: item, depth: 1})
		return l.countIndexed(&item)
	}
	return s.read(r)
}

// AddArgument adds a file, or else a URL. position counts the arguments from 1.
func (l *List) AddArgument(argument string, position int) error {
	file, err := os.Open(argument)
	if err == nil {
		defer file.Close()
		return l.AddReader(argument, file)
	}
	item := job.NewItem(argument)
	if !strings.Contains(argument, "://") && isFileName(argument) {
		if pathErr, ok := err.(*os.PathError); ok { //nolint:errorlint // os.Open does not wrap it
			err = pathErr.Err
		}
		return &Error{job.Place{Source: job.HideCredentials(argument)}, err}
	}
	item.Place.Source = fmt.Sprintf("argument %d", position)
	return l.spool.add(item)
}

// isFileName keeps a missing urls.txt from being fetched as https://urls.txt.
func isFileName(argument string) bool {
	_, err := os.Stat(strings.Split(filepath.ToSlash(argument), "/")[0])
	return err == nil || !holdsURL(argument)
}

// Stream calls emit for each entry of r as soon as it has been read.
func Stream(name string, r io.Reader, options Options, emit func(job.Item) error) error {
	s := &source{name: name, options: options, emit: emit, live: true}
	return s.read(r)
}
