package input

import (
	"bytes"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"

	"github.com/sheaf/sheaf/batch/job"
)

// describe gives an item as "line url id=.. meta=.. set=..", and a bad one as "line ! problem".
func describe(item job.Item) string {
	text := strconv.Itoa(item.Place.Line) + " "
	if item.Problem != "" {
		return text + "! " + item.Problem
	}
	text += item.URL
	for _, field := range [][2]string{{"id", item.ExternalID}, {"meta", string(item.Meta)}, {"set", item.Overrides}} {
		if field[1] != "" {
			text += " " + field[0] + "=" + field[1]
		}
	}
	return text
}

func newList(t testing.TB, options Options) *List {
	list := NewList(options)
	t.Cleanup(list.Close)
	return list
}

func itemsOf(t testing.TB, list *List) (items []job.Item) {
	t.Helper()
	for item, err := range list.All() {
		if err != nil {
			t.Fatal(err)
		}
		items = append(items, item)
	}
	return items
}

// checkItems compares good items whole, and bad ones by the start of their problem.
func checkItems(t *testing.T, list *List, want []string) {
	t.Helper()
	var got []string
	for _, item := range itemsOf(t, list) {
		got = append(got, describe(item))
	}
	if !slices.EqualFunc(got, want, func(g, w string) bool { return g == w || strings.Contains(w, " ! ") && strings.HasPrefix(g, w) }) {
		t.Errorf("got  %.300q\nwant %q", got, want)
	}
}

// A reading is a source, and its entries or a part of its error.
type reading struct {
	name, text string
	options    Options
	want       []string
	wantErr    string
}

// checkReadings reads each source under each of the file names.
func checkReadings(t *testing.T, files []string, readings []reading) {
	for _, r := range readings {
		for _, file := range files {
			t.Run(r.name+"/"+file, func(t *testing.T) {
				list := newList(t, r.options)
				err := list.AddReader(file, strings.NewReader(r.text))
				if r.wantErr != "" {
					checkError(t, err, r.wantErr)
					return
				}
				if err != nil {
					t.Fatal(err)
				}
				checkItems(t, list, r.want)
			})
		}
	}
}

func checkError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}

func gzipped(text string) string {
	var buffer bytes.Buffer
	w := gzip.NewWriter(&buffer)
	_, _ = io.WriteString(w, text)
	w.Close()
	return buffer.String()
}

// endless repeats a text, and counts what has been read of it.
type endless struct {
	text string
	read int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.read%len(e.text):])
	e.read += n
	return n, nil
}
