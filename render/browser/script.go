package browser

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"

	"github.com/sheaf/sheaf/batch/job"
)

var (
	//go:embed watch.js
	watchScript string
	//go:embed read.js
	readScript string
	//go:embed act.js
	actScript string
)

// helper names the object through which the three scripts are called.
const helper = "window.__sheaf"

// pageScript runs in each document of the main frame, before the page's own scripts.
func pageScript(settings *job.ItemSettings) string {
	constants := fmt.Sprintf("const api = {}, blocksImages = %t;", slices.Contains(blocked(settings), job.Images))
	return `if (window === top) Object.defineProperty(window, "__sheaf", {value: (() => {` +
		constants + watchScript + readScript + actScript + `return api})()})`
}

// errMoved is a call that the page's move to another document cut short.
var errMoved = errors.New("the page moved to another document")

// A scriptError is an exception in the page.
type scriptError struct{ text string }

func (e *scriptError) Error() string { return e.text }

// evaluate runs an expression, awaits it, and gives its value if that is a string.
func (t *tab) evaluate(ctx context.Context, expression string) (string, error) {
	request := proto.RuntimeEvaluate{Expression: expression, AwaitPromise: true, Silent: true}
	data, err := t.browser.client.Call(ctx, string(t.session), request.ProtoReq(), request)
	if refusal, ok := errors.AsType[*cdp.Error](err); ok && ctx.Err() == nil {
		if m := refusal.Message; strings.Contains(m, "navigated") || strings.Contains(m, "context") || strings.Contains(m, "collected") {
			return "", errMoved
		}
	}
	if err != nil {
		return "", err
	}
	var answer struct {
		Result           struct{ Value string }
		ExceptionDetails *proto.RuntimeExceptionDetails
	}
	_ = json.Unmarshal(data, &answer) // a value of another type is left out
	if details := answer.ExceptionDetails; details != nil {
		text := details.Text
		if details.Exception != nil && details.Exception.Description != "" {
			text, _, _ = strings.Cut(details.Exception.Description, "\n")
		}
		return "", &scriptError{fmt.Sprintf("%.200s", text)}
	}
	return answer.Result.Value, nil
}

// call runs one of the helper's functions. The argument travels as JSON, so it is never read as code.
func call[A any](ctx context.Context, t *tab, function string, argument A) (string, error) {
	encoded, err := json.Marshal(argument)
	if err != nil {
		return "", err
	}
	return t.evaluate(ctx, fmt.Sprintf("%s.%s(%s)", helper, function, encoded))
}
