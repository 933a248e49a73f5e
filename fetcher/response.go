package fetcher

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/sheaf/sheaf/batch/job"
)

// A Response is a final answer, with its body as it arrived. A Decoder gives the page. Call Release when done.
type Response struct {
	URL         job.URL
	Status      int
	ContentType string
	// NotModified says that the request's Condition held, so there is no body.
	NotModified        bool
	ETag, LastModified string
	// Challenged says that a header marks the answer as a bot check.
	Challenged bool
	// Screenshot, a PNG, and Warnings come from a browser only.
	Screenshot []byte
	Warnings   []string

	encoding string
	body     body
}

func newResponse(u job.URL, answer *http.Response) *Response {
	header := answer.Header
	action := header.Get("X-Amzn-Waf-Action")
	return &Response{
		URL: u, Status: answer.StatusCode, ContentType: header.Get("Content-Type"),
		ETag: header.Get("Etag"), LastModified: header.Get("Last-Modified"),
		Challenged: header.Get("Cf-Mitigated") == "challenge" || action == "challenge" || action == "captcha",
		encoding:   strings.ToLower(strings.Join(header["Content-Encoding"], ",")),
	}
}

// Rendered makes the Response for a page as a browser showed it. html is UTF-8.
func Rendered(u job.URL, status int, html []byte) *Response {
	return &Response{URL: u, Status: status, ContentType: "text/html; charset=utf-8", body: body{data: html}}
}

// MediaType is the content type without its parameters.
func (r *Response) MediaType() string {
	mediaType, _, _ := strings.Cut(r.ContentType, ";")
	mediaType = strings.ToLower(strings.TrimSpace(mediaType))
	return mediaType[:min(len(mediaType), 255)]
}

// Size is the length of the body as it arrived.
func (r *Response) Size() int64 { return int64(len(r.body.data)) + r.body.fileSize }

// Release frees the body. It does nothing on a nil Response.
func (r *Response) Release() {
	if r != nil {
		r.body.release()
	}
}

// A body is in memory, or if it is large in a temporary file, so that reading it never waits for room.
type body struct {
	data     []byte
	file     *os.File
	fileSize int64
}

func (b *body) reader() io.Reader {
	if b.file != nil {
		return io.NewSectionReader(b.file, 0, b.fileSize)
	}
	return bytes.NewReader(b.data)
}

func (b *body) release() {
	if b.file != nil {
		b.file.Close()
		os.Remove(b.file.Name())
	}
	*b = body{}
}

// TooLarge is the verdict on a page that is over the limit.
func TooLarge(limit job.Size) *job.Failure {
	return job.Fail(job.CodeTooLarge, "the page is larger than %s; raise --max-page-bytes to get it", limit)
}

// readBody reads a whole body, which must decode to at most limit bytes.
func readBody(answer *http.Response, limit, memory int64) (b body, err error) {
	if answer.Body == http.NoBody || answer.Request.Method == http.MethodHead || answer.StatusCode == http.StatusNotModified {
		return b, nil
	}
	// Compression can make a body slightly longer than its page.
	wireLimit := limit
	if answer.Header.Get("Content-Encoding") != "" {
		wireLimit += limit/64 + 1024
	}
	length := answer.ContentLength
	if length > wireLimit {
		return b, TooLarge(job.Size(limit))
	}
	if length >= 0 && length <= memory {
		b.data = make([]byte, length)
		_, err = io.ReadFull(answer.Body, b.data)
		return b, err
	}
	source := &io.LimitedReader{R: answer.Body, N: wireLimit + 1}
	if length < 0 {
		b.data, err = io.ReadAll(io.LimitReader(source, memory))
	}
	if err == nil && (length > 0 || int64(len(b.data)) == memory) {
		err = b.spill(source)
	}
	if err == nil && source.N == 0 {
		err = TooLarge(job.Size(limit))
	}
	if err != nil {
		b.release()
	}
	return b, err
}

// spill moves the body to a file, and adds the rest.
func (b *body) spill(rest io.Reader) (err error) {
	if b.file, err = os.CreateTemp("", "sheaf-body-"); err == nil {
		// Where an open file can be unlinked, not even a crash leaves it behind.
		os.Remove(b.file.Name())
		// The wrapper hides File.ReadFrom, which would report the network's errors as the file's.
		b.fileSize, err = io.Copy(struct{ io.Writer }{b.file}, io.MultiReader(bytes.NewReader(b.data), rest))
		b.data = nil
	}
	if _, onDisk := errors.AsType[*os.PathError](err); onDisk {
		return ownError{fmt.Errorf("cannot keep a large page in the temporary folder: %w", err)}
	}
	return err
}
