package fetcher

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"github.com/sheaf/sheaf/batch/job"
)

// maxEncodings bounds the work for a header that lists gzip a thousand times.
const maxEncodings = 3

// keptPage is the size above which a Decoder does not keep its buffer for the next page.
const keptPage = 8 << 20

// A Decoder undoes Content-Encoding. The zero value is ready, and serves one goroutine.
type Decoder struct {
	page   bytes.Buffer
	gunzip gzip.Reader
	unzstd *zstd.Decoder
}

// A Page is a decoded body.
type Page struct {
	// Bytes is valid until the Decoder's next use. Beside a failure it holds what could be decoded.
	Bytes []byte
	// Gzip is the body as it arrived, if that is a clean gzip stream of Bytes.
	Gzip []byte
}

// Decode gives the page of r, which may be at most limit bytes long. An error is trouble on this machine.
func (d *Decoder) Decode(r *Response, limit job.Size) (Page, *job.Failure, error) {
	encodings := knownEncodings(r.encoding)
	if len(encodings) == 0 && r.Size() > int64(limit) {
		return Page{}, TooLarge(limit), nil
	}
	if r.body.file == nil && (len(encodings) == 0 || r.Size() == 0) {
		return Page{Bytes: r.body.data}, nil, nil
	}
	if len(encodings) > maxEncodings {
		return Page{}, job.Fail(job.CodeTooLarge, "the page is compressed %d times over", len(encodings)), nil
	}
	defer func() {
		if d.page.Cap() > keptPage {
			d.page = bytes.Buffer{}
		}
	}()
	var page Page
	var err error
	if len(encodings) == 0 {
		encodings = []string{"identity"}
	}
	source, clean := r.body.reader(), false
	for i, encoding := range slices.Backward(encodings) {
		if i < len(encodings)-1 {
			d.page = bytes.Buffer{}
		}
		d.page.Reset()
		d.page.Grow(int(min(likelySize(r, encodings), int64(limit))) + bytes.MinRead)
		clean, err = d.undo(encoding, source, int64(limit)+1)
		if page.Bytes = d.page.Bytes(); len(page.Bytes) > int(limit) {
			return page, TooLarge(limit), nil
		}
		if _, onDisk := errors.AsType[*os.PathError](err); onDisk {
			return page, nil, fmt.Errorf("cannot read a large page back from the temporary folder: %w", err)
		}
		if err != nil {
			return page, job.FailForNow(job.CodeConnectionReset, "the page's %s compression is cut short or damaged: %v", encoding, err), nil
		}
		source = bytes.NewReader(page.Bytes)
	}
	if clean && len(encodings) == 1 {
		page.Gzip = r.body.data
	}
	return page, nil, nil
}

// likelySize spares a buffer its growing. A gzip stream ends with the size of its content (RFC 1952), which is believed up to a usual ratio.
func likelySize(r *Response, encodings []string) int64 {
	if data := r.body.data; len(data) > 4 && encodings[0] == "gzip" {
		return min(int64(binary.LittleEndian.Uint32(data[len(data)-4:])), 30*r.Size())
	}
	return r.Size()
}

// knownEncodings passes over the words that sites put in the header by mistake, as browsers do.
func knownEncodings(header string) (encodings []string) {
	for word := range strings.SplitSeq(header, ",") {
		switch word = strings.TrimSpace(word); word {
		case "gzip", "x-gzip", "br", "zstd", "deflate":
			encodings = append(encodings, strings.TrimPrefix(word, "x-"))
		}
	}
	return encodings
}

// undo decodes source into d.page, and stops at limit bytes. It reports whether source was gzip and nothing else.
func (d *Decoder) undo(encoding string, source io.Reader, limit int64) (cleanGzip bool, err error) {
	switch encoding {
	case "gzip":
		return d.undoGzip(source, limit)
	case "br":
		source = brotli.NewReader(source)
	case "zstd":
		if d.unzstd == nil {
			if d.unzstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(64<<20)); err != nil {
				return false, err
			}
		}
		err, source = d.unzstd.Reset(source), d.unzstd
	case "deflate":
		source, err = inflate(bufio.NewReader(source))
	}
	if err == nil {
		_, err = d.page.ReadFrom(io.LimitReader(source, limit))
	}
	return false, err
}

// undoGzip reads member after member. Like browsers, it ignores what a site has printed after the last.
func (d *Decoder) undoGzip(source io.Reader, limit int64) (clean bool, err error) {
	input, ok := source.(flate.Reader)
	if !ok {
		input = bufio.NewReader(source)
	}
	for first := true; int64(d.page.Len()) < limit; first = false {
		if err := d.gunzip.Reset(input); err != nil {
			if first {
				return false, err
			}
			return errors.Is(err, io.EOF), nil
		}
		d.gunzip.Multistream(false)
		if _, err := d.page.ReadFrom(io.LimitReader(&d.gunzip, limit-int64(d.page.Len()))); err != nil {
			return false, err
		}
	}
	return false, nil
}

// inflate reads "deflate", which is zlib by the standard and raw DEFLATE from some servers.
func inflate(source *bufio.Reader) (io.Reader, error) {
	head, err := source.Peek(2)
	if len(head) < 2 {
		return nil, cmp.Or(err, io.ErrUnexpectedEOF)
	}
	if head[0]&0x0f == 8 && (int(head[0])<<8|int(head[1]))%31 == 0 { // RFC 1950, section 2.2
		return zlib.NewReader(source)
	}
	return flate.NewReader(source), nil
}
