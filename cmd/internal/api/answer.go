package api

import (
	"net/http"
	"time"
)

// An answer notes its status, and cuts off a client that stops reading, however long the whole answer may take.
type answer struct {
	http.ResponseWriter
	patience time.Duration
	status   int // zero until the headers are sent
}

func (a *answer) Unwrap() http.ResponseWriter { return a.ResponseWriter }

func (a *answer) WriteHeader(status int) {
	a.status = status
	a.extend()
	a.ResponseWriter.WriteHeader(status)
}

func (a *answer) Write(p []byte) (written int, err error) {
	const piece = 256 << 10
	if a.status == 0 {
		a.WriteHeader(http.StatusOK)
	}
	for written < len(p) && err == nil {
		var n int
		a.extend()
		n, err = a.ResponseWriter.Write(p[written:min(written+piece, len(p))])
		written += n
	}
	return written, err
}

func (a *answer) extend() {
	// It fails only on a connection that is already closed, and then so does the write.
	_ = http.NewResponseController(a.ResponseWriter).SetWriteDeadline(time.Now().Add(a.patience))
}
