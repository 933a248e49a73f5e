package render

import (
	"bytes"
	"context"
	"runtime"

	"golang.org/x/sync/semaphore"

	"github.com/sheaf/sheaf/render/dom"
)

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
