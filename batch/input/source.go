package input

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sheaf/sheaf/batch/job"
)

const (
	// maxEntryBytes bounds what is read between two entries. It leaves room for a result line with a large page in three formats.
	maxEntryBytes = 128 << 20
	// maxItemBytes bounds what is kept of one entry.
	maxItemBytes = 1 << 20
	// maxZstdWindow is the most that the zstd command takes unasked.
	maxZstdWindow = 128 << 20
)

var errTooLarge = errors.New("external_id, meta and settings together are larger than 1 MiB")

// A source is one file being read.
type source struct {
	name     string
	options  Options
	emit     func(job.Item) error
	index    func(job.Item) error // takes the entries of a sitemap index; nil where there can be none
	settings *job.Patch           // nil where a source can have none
	remote   bool                 // it is a site's, so it may only list URLs
	live     bool                 // no entry may wait for the input below it

	text *lineFeeds
}

// emitError carries an error of emit, which is no fault of the source, past the readers.
type emitError struct{ error }

func (s *source) read(r io.Reader) error {
	err := s.decodeAndRead(r)
	if passed, ok := errors.AsType[emitError](err); ok {
		return passed.error
	}
	if _, placed := errors.AsType[*Error](err); err == nil || placed {
		return err
	}
	return s.errorAt(0, err)
}

func (s *source) decodeAndRead(r io.Reader) error {
	raw := bufio.NewReaderSize(r, 64<<10)
	r = raw
	switch magic, _ := raw.Peek(4); {
	case bytes.HasPrefix(magic, []byte{0x1f, 0x8b}):
		gunzip, err := gzip.NewReader(raw)
		if err != nil {
			return err
		}
		r = gunzip
	case string(magic) == "\x28\xb5\x2f\xfd":
		unzstd, err := zstd.NewReader(raw, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		if err != nil {
			return err
		}
		defer unzstd.Close()
		r = unzstd
	case string(magic) == "PK\x03\x04" || string(magic) == "\xd0\xcf\x11\xe0":
		return errors.New("this is a workbook or a zip archive; save the list as CSV")
	}
	if s.remote {
		r = &boundedSitemap{r, MaxSitemapBytes}
	}
	r, err := decodeText(r, s.options.Encoding)
	if err != nil {
		return err
	}
	s.text = &lineFeeds{r: r, entryLimit: maxEntryBytes}
	return s.readDetected(bufio.NewReaderSize(s.text, 64<<10))
}

// decodeText leaves bytes that are not UTF-8 as they are, so that the entry that holds them can be named.
func decodeText(r io.Reader, label string) (io.Reader, error) {
	var fallback transform.Transformer = transform.Nop
	if label != "" {
		encoding, err := htmlindex.Get(label)
		if err != nil {
			return nil, fmt.Errorf("there is no encoding named %q; try windows-1252, shift_jis or utf-16le", label)
		}
		fallback = encoding.NewDecoder()
	}
	return transform.NewReader(r, unicode.BOMOverride(fallback)), nil
}

// ReadText gives a small text file, such as one of headers, in UTF-8 with line feeds.
func ReadText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	r, _ := decodeText(file, "") // fails only for a label
	text, err := io.ReadAll(&lineFeeds{r: r, entryLimit: maxEntryBytes})
	return string(text), err
}

// add passes on the entry that starts at the given line.
func (s *source) add(item job.Item, line int) error {
	s.text.sinceEntry = 0
	item.Place = job.Place{Source: s.name, Line: line}
	problem := ""
	if item.Size() > maxItemBytes {
		problem = errTooLarge.Error()
	} else if !utf8.ValidString(item.ExternalID) || !utf8.Valid(item.Meta) || !utf8.ValidString(item.Overrides) {
		problem = job.ErrNotUTF8.Error()
	}
	if problem != "" {
		item = job.Item{URL: item.URL, Place: item.Place, Problem: problem}
	}
	if err := s.emit(item); err != nil {
		return emitError{err}
	}
	return nil
}

func (s *source) errorAt(line int, err error) error {
	return &Error{job.Place{Source: s.name, Line: line}, err}
}

func (s *source) passedOver(line int, text string) {
	if s.options.Notice != nil {
		s.options.Notice(fmt.Sprintf("%s:%d: passed over the heading %.80q", s.name, line, job.HideCredentials(text)))
	}
}

// lineFeeds turns CR LF and a lone CR into LF, and ends a source in which no entry ends.
type lineFeeds struct {
	r                      io.Reader
	afterCR                bool
	sinceEntry, entryLimit int
}

func (l *lineFeeds) Read(p []byte) (int, error) {
	n, err := l.r.Read(p)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the compressed data is cut short")
	}
	if l.sinceEntry += n; l.sinceEntry > l.entryLimit {
		return 0, fmt.Errorf("no entry ends within %d MiB", l.entryLimit>>20)
	}
	if !l.afterCR && bytes.IndexByte(p[:n], '\r') < 0 {
		return n, err
	}
	out := p[:0]
	for _, c := range p[:n] {
		if c == '\r' {
			out = append(out, '\n')
		} else if c != '\n' || !l.afterCR {
			out = append(out, c)
		}
		l.afterCR = c == '\r'
	}
	return len(out), err
}

// eachLine calls do with each line that is neither blank nor a comment, trimmed.
func eachLine(r io.Reader, limit int, do func(line []byte, number int) error) error {
	lines := 0
	scanner := bufio.NewScanner(r)
	scanner.Buffer(make([]byte, 64<<10), limit)
	// ScanLines would search a long line from its start after every read.
	searched := 0
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if !atEOF && bytes.IndexByte(data[searched:], '\n') < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		searched = 0
		return bufio.ScanLines(data, atEOF)
	})
	for scanner.Scan() {
		lines++
		if line := bytes.TrimFunc(scanner.Bytes(), job.IsBlank); len(line) > 0 && line[0] != '#' {
			if err := do(line, lines); err != nil {
				return err
			}
		}
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d is longer than %d MiB", lines+1, limit>>20)
	}
	return scanner.Err()
}
