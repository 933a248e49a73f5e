package input

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/net/html/charset"

	"github.com/sheaf/sheaf/batch/job"
)

// The limits on sitemaps. The protocol allows 50 MB a file, 50,000 files an index, and no index within an index.
const (
	MaxSitemapBytes = 256 << 20
	maxSitemaps     = 100_000
	maxSitemapDepth = 5
	maxXMLDepth     = 64
	// maxIndexBytes bounds the URLs of the sitemaps, which wait in memory.
	maxIndexBytes = 64 << 20
	// maxXMLEntryBytes is ten times a page with the 1,000 images that it may list.
	maxXMLEntryBytes = 4 << 20
)

// A Download gets a sitemap, and says which policy holds for the URLs in it. A site's refusal is a *job.Failure.
type Download func(u job.URL, policy job.Policy) ([]byte, job.Policy, error)

type sitemapRef struct {
	job.Item
	depth int // 0 if the user named it
}

// AddSitemaps fetches the given sitemaps, those that the list's own indexes name, and all that these lead to.
// One that an index names and that cannot be read becomes a bad entry, so that its pages are not lost in silence.
func (l *List) AddSitemaps(urls []string, download Download) error {
	queue := l.indexed
	l.indexed = nil
	for _, typed := range urls {
		ref := sitemapRef{Item: job.NewItem(typed)}
		ref.Discovered = true
		queue = append(queue, ref)
	}
	seen := map[string]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		ref := queue[0]
		if seen[ref.Page()] {
			continue
		}
		seen[ref.Page()] = true
		if err := l.checkIndexes(); err != nil {
			return &Error{ref.Place, err}
		}
		more, err := l.addSitemap(ref, download)
		queue = append(queue, more...)
		if bad, ok := errors.AsType[*Error](err); ok && ref.depth > 0 {
			err = l.spool.add(job.Item{Place: ref.Place, Discovered: ref.Discovered, Problem: "the pages of a sitemap are missing: " + bad.Error()})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// countIndexed takes note of a sitemap that an index names.
func (l *List) countIndexed(sitemap *job.Item) error {
	l.indexedCount, l.indexedBytes = l.indexedCount+1, l.indexedBytes+len(sitemap.URL)
	return l.checkIndexes()
}

func (l *List) checkIndexes() error {
	if l.indexedCount > maxSitemaps || l.indexedBytes > maxIndexBytes {
		return fmt.Errorf("the indexes name more than %d sitemaps, or %d MiB of their URLs", maxSitemaps, maxIndexBytes>>20)
	}
	return nil
}

func (l *List) addSitemap(ref sitemapRef, download Download) (more []sitemapRef, err error) {
	s := &source{name: job.HideCredentials(ref.URL), remote: true}
	u, err := job.ParseURL(ref.URL)
	switch {
	case ref.Problem != "":
		return nil, s.errorAt(0, errors.New(ref.Problem))
	case err != nil:
		return nil, s.errorAt(0, err)
	case ref.depth > maxSitemapDepth:
		return nil, s.errorAt(0, fmt.Errorf("it lies more than %d indexes deep", maxSitemapDepth))
	}
	body, policy, err := download(u, ref.Policy)
	if failure, ok := errors.AsType[*job.Failure](err); ok {
		return nil, s.errorAt(0, errors.New(failure.Message))
	} else if err != nil {
		return nil, err
	}
	s.emit = func(item job.Item) error {
		item.Policy, item.Discovered = policy, ref.Discovered
		return l.spool.add(item)
	}
	s.index = func(item job.Item) error {
		item.Policy, item.Discovered = policy, ref.Discovered
		more = append(more, sitemapRef{item, ref.depth + 1})
		return l.countIndexed(&item)
	}
	err = s.read(bytes.NewReader(body))
	return more, err
}

// readSitemap reads the loc of each url or sitemap element, and not those of the images and videos inside it.
func (s *source) readSitemap(r io.Reader) error {
	s.text.entryLimit = maxXMLEntryBytes
	decoder := xml.NewDecoder(r)
	decoder.Strict = false // sites often leave an & unescaped
	decoder.CharsetReader = func(label string, r io.Reader) (io.Reader, error) {
		if s.options.Encoding != "" || strings.HasPrefix(strings.ToLower(label), "utf-16") {
			return r, nil // it is UTF-8 by now
		}
		return charset.NewReaderLabel(label, r)
	}
	var open []xml.Name
	// Below a sitemap may stand another, or whatever the site's software printed last.
	ended := false
	for {
		token, err := decoder.Token()
		line, _ := decoder.InputPos()
		if _, bad := errors.AsType[*xml.SyntaxError](err); errors.Is(err, io.EOF) || bad && ended {
			return nil
		} else if err != nil {
			return s.xmlError(line, err)
		}
		switch element := token.(type) {
		case xml.EndElement:
			if len(open) > 0 {
				open = open[:len(open)-1]
				ended = len(open) == 0
			}
		case xml.StartElement:
			name := strings.ToLower(element.Name.Local)
			isStray := len(open) == 0 && name != "urlset" && name != "sitemapindex"
			switch ended = ended && isStray; {
			case ended:
				continue
			case isStray:
				return s.errorAt(line, fmt.Errorf("this is no sitemap: it starts with <%.40s>, not <urlset> or <sitemapindex>", element.Name.Local))
			case len(open) == maxXMLDepth:
				return s.errorAt(line, fmt.Errorf("its elements lie more than %d deep", maxXMLDepth))
			case len(open) != 2 || name != "loc" || element.Name.Space != open[1].Space:
				open = append(open, element.Name)
				continue
			}
			var loc string
			if err := decoder.DecodeElement(&loc, &element); err != nil {
				return s.xmlError(line, err)
			}
			if err := s.addLoc(job.NewItem(loc), line, strings.EqualFold(open[1].Local, "sitemap")); err != nil {
				return err
			}
		}
	}
}

func (s *source) xmlError(line int, err error) error {
	if bad, ok := errors.AsType[*xml.SyntaxError](err); ok {
		line, err = bad.Line, errors.New("not valid XML: "+bad.Msg)
		if bad.Msg == "invalid UTF-8" && !s.remote {
			err = job.ErrNotUTF8
		}
	}
	return s.errorAt(line, err)
}

func (s *source) addLoc(item job.Item, line int, isSitemap bool) error {
	if !isSitemap {
		return s.add(item, line)
	}
	if s.index == nil {
		return s.errorAt(line, errors.New("a sitemap index cannot be streamed"))
	}
	item.Place, s.text.sinceEntry = job.Place{Source: s.name, Line: line}, 0
	return s.index(item)
}

// A boundedSitemap fails where a compressed sitemap grows past the limit.
type boundedSitemap struct {
	r    io.Reader
	left int
}

func (b *boundedSitemap) Read(p []byte) (int, error) {
	n, err := b.r.Read(p)
	if b.left -= n; b.left < 0 {
		return 0, fmt.Errorf("the sitemap is larger than %d MiB", MaxSitemapBytes>>20)
	}
	return n, err
}
