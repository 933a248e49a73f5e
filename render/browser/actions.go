package browser

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/sheaf/sheaf/batch/job"
)

// The shares of the remaining time that settling leaves: for reading the page, and for more steps before that.
const finalShare, earlyShare = 0.2, 0.7

// lookInterval is how often a selector that matches nothing is tried again.
const lookInterval = 50 * time.Millisecond

// checkWaits refuses settings under which every attempt would run out of time.
func checkWaits(settings *job.ItemSettings) *job.Failure {
	total := settings.Wait
	for _, action := range settings.Actions {
		total += action.Duration
	}
	if total >= settings.Timeout {
		return job.Fail(job.CodeRenderFailed, "the waits come to %s, and the timeout of %s holds the whole attempt; raise --timeout", total, settings.Timeout)
	}
	return nil
}

// perform takes the page from its arrival to the state in which it is read.
func (v *visit) perform(ctx context.Context) error {
	settings := v.request.Settings
	for i, action := range settings.Actions {
		if err := v.repeat(ctx, action, fmt.Sprintf("action %d (%s)", i+1, action.Type)); err != nil {
			return err
		}
	}
	if settings.WaitFor != "" {
		if err := v.repeat(ctx, job.Action{Type: job.WaitFor, Selector: settings.WaitFor}, "wait_for"); err != nil {
			return err
		}
	}
	if err := sleep(ctx, time.Duration(settings.Wait)); err != nil {
		return err
	}
	if err := v.settle(ctx, finalShare); err != nil || !wantsScreenshot(settings) {
		return err
	}
	if _, err := call(ctx, v.tab, "unfold", 0); err != nil && !errors.Is(err, errMoved) {
		return err
	}
	return v.settle(ctx, finalShare)
}

// repeat does an action as many times as it asks.
func (v *visit) repeat(ctx context.Context, action job.Action, name string) error {
	for range max(action.Times, 1) {
		done, err := v.await(ctx, action, name)
		if thrown, ok := errors.AsType[*scriptError](err); ok {
			if action.Type != job.Evaluate && strings.Contains(thrown.text, "not a valid selector") {
				return job.Fail(job.CodeInvalidRules, "%s: %q is not a valid CSS selector", name, action.Selector)
			}
			return job.Fail(job.CodeRenderFailed, "%s failed: %v", name, thrown)
		}
		if !done || err != nil {
			return err
		}
	}
	return nil
}

// await does an action once its element is there. It reports false for one that may be passed over.
func (v *visit) await(ctx context.Context, action job.Action, name string) (done bool, err error) {
	v.mu.Lock()
	// A page that is missing is a true answer, and will not have the element.
	optional := action.Optional || job.IsMissing(v.documents[v.traffic.activity().document].status)
	v.mu.Unlock()
	// An element can be there before the script that gives it its use.
	if optional || action.Type != job.WaitFor && action.Type != job.Wait {
		if err := v.settle(ctx, earlyShare); err != nil {
			return false, err
		}
	}
	for {
		done, err = v.act(ctx, action)
		if errors.Is(err, errMoved) {
			done, err = action.Type != job.WaitFor, nil
		}
		if done || err != nil || optional {
			if ctx.Err() == nil {
				v.awaiting = ""
			}
			return done, err
		}
		if v.awaiting = fmt.Sprintf("%s: nothing matched %q", name, action.Selector); action.Type == job.Select {
			v.awaiting += " with that option"
		}
		if err := sleep(ctx, lookInterval); err != nil {
			return false, err
		}
	}
}

// act reports false if the action's element is not there.
func (v *visit) act(ctx context.Context, action job.Action) (bool, error) {
	function := string(action.Type)
	if action.Type != job.WaitFor && action.Type != job.Wait {
		v.acted.Store(true)
	}
	switch action.Type {
	case job.Wait:
		return true, sleep(ctx, time.Duration(action.Duration))
	case job.Evaluate:
		_, err := v.tab.evaluate(ctx, "(async () => {"+action.Script+"\n})().then(() => {})")
		return true, err
	case job.Press:
		if action.Selector == "" {
			return true, v.press(ctx, action.Key)
		}
		function = "focus"
	case job.WaitFor:
		function = "has"
	case job.Click, job.Hover:
		function = "aim"
	}
	answer, err := call(ctx, v.tab, function, action)
	switch {
	case answer == "" || err != nil:
		return false, err
	case action.Type == job.Press:
		return true, v.press(ctx, action.Key)
	case answer == "done":
		return true, nil
	}
	event := proto.InputDispatchMouseEvent{Type: proto.InputDispatchMouseEventTypeMouseMoved}
	if _, err := fmt.Sscan(answer, &event.X, &event.Y); err != nil {
		return false, err
	}
	if err := event.Call(v.tab.caller(ctx)); err != nil || action.Type == job.Hover {
		return true, err
	}
	event.Type, event.Button, event.ClickCount = proto.InputDispatchMouseEventTypeMousePressed, proto.InputMouseButtonLeft, 1
	if err := event.Call(v.tab.caller(ctx)); err != nil {
		return true, err
	}
	event.Type = proto.InputDispatchMouseEventTypeMouseReleased
	return true, event.Call(v.tab.caller(ctx))
}

func (v *visit) press(ctx context.Context, key string) error {
	codes := map[string]int{
		"Backspace": 8, "Tab": 9, "Enter": 13, "Escape": 27, "Space": 32, "PageUp": 33, "PageDown": 34, "End": 35, "Home": 36,
		"ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40,
	}
	event := proto.InputDispatchKeyEvent{Type: proto.InputDispatchKeyEventTypeKeyDown, Key: key, Code: key, WindowsVirtualKeyCode: codes[key]}
	switch key {
	case "Enter":
		event.Text = "\r"
	case "Space":
		event.Key, event.Text = " ", " "
	}
	if err := event.Call(v.tab.caller(ctx)); err != nil {
		return err
	}
	event.Type, event.Text = proto.InputDispatchKeyEventTypeKeyUp, ""
	return event.Call(v.tab.caller(ctx))
}

func sleep(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
	return ctx.Err()
}
