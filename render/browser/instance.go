package browser

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"
)

var errBrowserGone = errors.New("the browser stopped while it was loading the page")

// An instance is a connection to one browser. It uses rod's protocol client and none of its page helpers,
// which share locks between tabs and keep state for every page that there ever was.
type instance struct {
	client *cdp.Client
	remote bool
	stop   func() // ends the connection, and the process if it is ours

	alive   context.Context
	end     context.CancelCauseFunc
	barrier chan struct{}
	ended   chan struct{}

	mu   sync.Mutex
	tabs map[proto.TargetSessionID]*tab

	// Guarded by the pool's mutex.
	opened, open int
	usedAt       time.Time
}

// connect waits for the browser's first answer. It calls stop if there is none.
func connect(ctx context.Context, wire cdp.WebSocketable, stop func()) (*instance, error) {
	b := &instance{
		client: cdp.New().Start(wire), stop: stop,
		barrier: make(chan struct{}), ended: make(chan struct{}), tabs: map[proto.TargetSessionID]*tab{},
	}
	b.alive, b.end = context.WithCancelCause(context.Background())
	go b.dispatch()
	ctx, cancel := within(ctx, b.alive)
	defer cancel(nil)
	if _, err := (proto.BrowserGetVersion{}).Call(b.caller(ctx, "")); err != nil {
		b.close()
		return nil, err
	}
	return b, nil
}

func (b *instance) close() {
	b.end(errBrowserGone)
	b.stop()
	<-b.ended
}

// dispatch hands each event to its tab, which must not block.
func (b *instance) dispatch() {
	defer close(b.ended)
	defer b.end(errBrowserGone)
	for {
		select {
		case <-b.barrier:
		case event, ok := <-b.client.Event():
			if !ok {
				return
			}
			session := proto.TargetSessionID(event.SessionID)
			on(event, func(e proto.TargetDetachedFromTarget) { session = e.SessionID })
			b.mu.Lock()
			if t := b.tabs[session]; t != nil {
				t.handle(event)
			}
			b.mu.Unlock()
		}
	}
}

// catchUp returns once every event that came before the last answer has been handled.
func (b *instance) catchUp() {
	select {
	case b.barrier <- struct{}{}:
	case <-b.ended:
	}
}

// order sends a command that needs no renderer, and gives the browser up if it does not answer.
// A refusal only means that what the command is about has gone.
func (b *instance) order(ctx context.Context, session proto.TargetSessionID, c command) {
	ctx, cancel := context.WithTimeout(ctx, orderTimeout)
	defer cancel()
	if ctx.Err() == nil && errors.Is(c.Call(b.caller(ctx, session)), context.DeadlineExceeded) {
		b.end(errBrowserGone)
	}
}

// on calls handle if the event is of its kind.
func on[E proto.Event](event *cdp.Event, handle func(E)) {
	var e E
	if event.Method != e.ProtoEvent() {
		return
	}
	// A field whose type a newer browser has changed stays empty, and the others are still read.
	_ = json.Unmarshal(event.Params, &e)
	handle(e)
}

// A command is a request of the protocol whose answer holds nothing.
type command interface{ Call(proto.Client) error }

// A caller is what the commands of package proto are called on.
type caller struct {
	*cdp.Client
	ctx     context.Context
	session proto.TargetSessionID
}

func (b *instance) caller(ctx context.Context, session proto.TargetSessionID) caller {
	return caller{b.client, ctx, session}
}

func (c caller) GetContext() context.Context         { return c.ctx }
func (c caller) GetSessionID() proto.TargetSessionID { return c.session }

// within gives a context that also ends with other, and for the same cause.
func within(ctx, other context.Context) (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(other, func() { cancel(context.Cause(other)) })
	return ctx, func(cause error) {
		stop()
		cancel(cause)
	}
}
