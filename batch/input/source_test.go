package input

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"github.com/sheaf/sheaf/batch/job"
)

// forms gives a list in each form, with https://a.com/é on line 2 and https://b.com/ on line 3.
func forms() map[string]string {
	return map[string]string{
		"text":            "# pages\nhttps://a.com/é\nhttps://b.com/\n",
		"array":           "[\n\"https://a.com/é\",\n\"https://b.com/\"]\n",
		"object":          "{\"items\":[\n{\"url\":\"https://a.com/é\"},\n{\"url\":\"https://b.com/\"}]}\n",
		"lines":           "\n{\"url\":\"https://a.com/é\"}\n{\"url\":\"https://b.com/\"}\n",
		"named column":    "n,url\n1,https://a.com/é\n2,https://b.com/\n",
		"unnamed columns": "n;page\n1;https://a.com/é\n2;https://b.com/\n",
		"sitemap":         "<urlset>\n<url><loc>https://a.com/é</loc></url>\n<url><loc>https://b.com/</loc></url></urlset>\n",
	}
}

func TestEveryWayToSaveAListGivesTheSameItems(t *testing.T) {
	utf16 := func(order unicode.Endianness, bom unicode.BOMPolicy, text string) string {
		encoded, _ := unicode.UTF16(order, bom).NewEncoder().String(text)
		return encoded
	}
	want := []string{"2 https://a.com/é", "3 https://b.com/"}
	for form, text := range forms() {
		crlf := strings.ReplaceAll(text, "\n", "\r\n")
		checkReadings(t, []string{form}, []reading{
			{name: "plain", text: text, want: want},
			{name: "BOM", text: "\ufeff" + text, want: want},
			{name: "CRLF", text: crlf, want: want},
			{name: "CR", text: strings.ReplaceAll(text, "\n", "\r"), want: want},
			{name: "no last line feed", text: strings.TrimSuffix(text, "\n"), want: want},
			{name: "UTF-16LE", text: utf16(unicode.LittleEndian, unicode.UseBOM, crlf), want: want},
			{name: "UTF-16BE gzipped", text: gzipped(utf16(unicode.BigEndian, unicode.UseBOM, text)), want: want},
			{name: "zstd", text: string(zstd.EncodeTo(nil, []byte(text))), want: want},
			{name: "named encoding", text: strings.ReplaceAll(text, "é", "\xe9"), options: Options{Encoding: "windows-1252"}, want: want},
			{name: "UTF-16 without BOM", text: utf16(unicode.LittleEndian, unicode.IgnoreBOM, text), wantErr: "--encoding utf-16le"},
			{name: "gzip cut short", text: strings.TrimSuffix(gzipped(text), "\x00"), wantErr: "cut short"},
		})
		t.Run("a byte at a time/"+form, func(t *testing.T) {
			list := newList(t, Options{})
			if err := list.AddReader("stdin", iotest.OneByteReader(strings.NewReader(crlf))); err != nil {
				t.Fatal(err)
			}
			checkItems(t, list, want)
		})
		t.Run("unnamed encoding/"+form, func(t *testing.T) {
			list := newList(t, Options{})
			err := list.AddReader("stdin", strings.NewReader(strings.ReplaceAll(text, "é", "\xe9")))
			if err == nil {
				err = errors.New(itemsOf(t, list)[0].Problem)
			}
			checkError(t, err, "--encoding")
		})
	}
}

func TestWhatIsNoListIsRefused(t *testing.T) {
	checkReadings(t, []string{"list"}, []reading{
		{name: "workbook", text: "PK\x03\x04rest", wantErr: "save the list as CSV"},
		{name: "web page", text: "<!doctype html>\n<html>", wantErr: "list:2: this is no sitemap"},
		{name: "unknown encoding", text: "a.com", options: Options{Encoding: "ansi"}, wantErr: `no encoding named "ansi"`},
	})
}

func TestEndlessEntryIsRefusedAtItsLimit(t *testing.T) {
	for _, c := range []struct {
		name, start, filler, wantErr string
		limit                        int
	}{
		{"line", "a.com\n", "x", "line 2 is longer than 1 MiB", 8 << 20},
		{"row", "url,n\na.com,1\n", ",", "more than 1000000 times", 2 << 20},
		{"nested elements", "<urlset>\n", "<a>", "more than 64 deep", 1 << 20},
		{"element", "<urlset><url><loc>", "a", "no entry ends within 4 MiB", 5 << 20},
		{"index", "<sitemapindex>\n", "<sitemap><loc>https://a.com/</loc></sitemap>", "more than 100000 sitemaps", 8 << 20},
	} {
		t.Run(c.name, func(t *testing.T) {
			filler := &endless{text: strings.Repeat(c.filler, 4096)}
			checkError(t, newList(t, Options{}).AddReader("stdin", io.MultiReader(strings.NewReader(c.start), filler)), c.wantErr)
			if filler.read > c.limit {
				t.Errorf("read %d bytes first", filler.read)
			}
		})
	}
	blanks := func() io.Reader { return &endless{text: strings.Repeat(" ", 4096)} }
	_, err := io.Copy(io.Discard, &lineFeeds{r: blanks(), entryLimit: maxEntryBytes})
	checkError(t, err, "no entry ends within 128 MiB")
	_, err = io.Copy(io.Discard, &boundedSitemap{blanks(), MaxSitemapBytes})
	checkError(t, err, "larger than 256 MiB")
}

func TestStreamEmitsEachEntryOnceItsLineHasCome(t *testing.T) {
	for form, text := range forms() {
		t.Run(form, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r, w := io.Pipe()
				items, done := make(chan job.Item, 2), make(chan error)
				go func() { done <- Stream("stdin", r, Options{}, func(item job.Item) error { items <- item; return nil }) }()
				want := 0
				for line := range strings.Lines(text) {
					_, _ = io.WriteString(w, line)
					synctest.Wait()
					if want += strings.Count(line, "https://"); len(items) != want {
						t.Errorf("after %q: %d entries, want %d", line, len(items), want)
					}
				}
				w.Close()
				if err := <-done; err != nil {
					t.Error(err)
				}
			})
		})
	}
}

func TestStreamPassesOnTheErrorOfEmit(t *testing.T) {
	for form, text := range forms() {
		err := Stream("stdin", strings.NewReader(text), Options{}, func(job.Item) error { return os.ErrClosed })
		if _, blamed := errors.AsType[*Error](err); blamed || !errors.Is(err, os.ErrClosed) {
			t.Errorf("%s: got %v", form, err)
		}
	}
}

func TestStreamRefusesWhatItCannotHonour(t *testing.T) {
	for text, want := range map[string]string{
		`{"urls":[],"robots":true}`: "give them as flags",
		"<sitemapindex><sitemap><loc>https://a.com/</loc></sitemap></sitemapindex>": "cannot be streamed",
	} {
		checkError(t, Stream("stdin", strings.NewReader(text), Options{}, nil), want)
	}
}

func TestArgumentIsAFileOrElseAURL(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(os.WriteFile("list.com", []byte("b.com"), 0o600), os.Mkdir("data.org", 0o700)); err != nil {
		t.Fatal(err)
	}
	list := newList(t, Options{})
	for i, argument := range []string{"list.com", "a.com", "a.com/x.txt", "127.0.0.1:81", "ftp://a.com"} {
		if err := list.AddArgument(argument, i+1); err != nil {
			t.Fatal(err)
		}
	}
	checkItems(t, list, []string{"1 https://b.com", "0 https://a.com", "0 https://a.com/x.txt", "0 https://127.0.0.1:81", "0 ! only http"})
	for _, missing := range []string{"urls.txt", "urls", "./urls.csv", "lists/urls.txt", "data.org/urls.txt"} {
		if err := list.AddArgument(missing, 1); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("%s: got %v", missing, err)
		}
	}
}
