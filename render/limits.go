package render

import (
	"bytes"
	"context"
	"runtime"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/render/dom"
)

// selectorTime bounds the search of one page.
const selectorTime = 30 * time.Second

// maxGrowth is how far a page's Markdown, text or fields may each outgrow twice its size. Prefixes and spanning cells
// repeat, and a match repeats the text of those inside it.
const maxGrowth = 16 << 20

// maxGrownBytes bounds a page that has grown by more than half on its way to the parser: a byte can be three in UTF-8.
const maxGrownBytes = 48 << 20

const (
	// A page under this size takes a few tens of MB at most, and waits for nothing.
	largePage = 1 << 20
	// roomBytes holds one page at the limits, or several that are merely large.
	roomBytes = 400 << 20
)

// room is shared by all Renderers, so that a process needs no more memory for having more cores.
var room = semaphore.NewWeighted(roomBytes)

// makeRoom waits until the tree and the texts of a page fit beside those of other large pages.
func makeRoom(src []byte) (leave func()) {
	if len(src) < largePage {
		return func() {}
	}
	nodes := min(2*bytes.Count(src, []byte("<")), dom.MaxNodes)
	size := int64(min(nodes*dom.NodeBytes+8*len(src), roomBytes))
	_ = room.Acquire(context.Background(), size) // fails only with its context
	return func() {
		if size > roomBytes/2 {
			runtime.GC() // or the next page would be built beside this one's remains
		}
		room.Release(size)
	}
}

// maxResultBytes holds the largest page that is fetched by default in four formats. Storing and writing a result
// takes about three times its size.
const maxResultBytes = 128 << 20

func checkResultSize(content *job.Content, pageBytes int) *job.Failure {
	const longestEscape = len(`\u0000`)
	limit, size := max(maxResultBytes, 4*pageBytes), 0
	parts := content.Parts()
	for _, part := range parts {
		size += len(*part.Bytes)
	}
	if size*longestEscape <= limit {
		return nil
	}
	for _, part := range parts {
		if part.Kind == job.TextPart {
			size += escapeBytes(*part.Bytes)
		}
	}
	if size > limit {
		return job.Fail(job.CodeTooLarge, "the result would be more than %d MB of JSON; ask for fewer formats or fields", limit>>20)
	}
	return nil
}

// escapeBytes is about what JSON adds to a text.
func escapeBytes(text []byte) (added int) {
	for _, c := range text {
		switch {
		case c == '"' || c == '\\' || c == '\n' || c == '\r' || c == '\t':
			added++
		case c < ' ' || c == 0x7f:
			added += 5
		}
	}
	return added
}
