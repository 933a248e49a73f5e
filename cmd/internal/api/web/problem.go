package web

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
)

// A Code names the cause of a refused call.
type Code string

// The codes.
const (
	InvalidParameter    Code = "ERR::REQUEST::INVALID_PARAMETER"
	MissingParameter    Code = "ERR::REQUEST::MISSING_PARAMETER"
	IncompatibleFlags   Code = "ERR::REQUEST::INCOMPATIBLE_FLAGS"
	MaxCostExceeded     Code = "ERR::LIMIT::MAX_COST_EXCEEDED"
	MissingKey          Code = "ERR::AUTH::MISSING_KEY"
	InvalidKey          Code = "ERR::AUTH::INVALID_KEY"
	InsufficientScope   Code = "ERR::AUTH::INSUFFICIENT_SCOPE"
	QuotaExceeded       Code = "ERR::LIMIT::QUOTA_EXCEEDED"
	ConcurrencyExceeded Code = "ERR::LIMIT::CONCURRENCY_EXCEEDED"
	NotFound            Code = "ERR::REQUEST::NOT_FOUND"
	MethodNotAllowed    Code = "ERR::REQUEST::METHOD_NOT_ALLOWED"
	RequestTimeout      Code = "ERR::REQUEST::TIMEOUT"
	Conflict            Code = "ERR::REQUEST::CONFLICT"
	BeyondRetention     Code = "ERR::REQUEST::BEYOND_RETENTION"
	PayloadTooLarge     Code = "ERR::REQUEST::PAYLOAD_TOO_LARGE"
	Internal            Code = "ERR::INTERNAL::ERROR"
)

var statuses = map[Code]int{
	InvalidParameter: 400, MissingParameter: 400, IncompatibleFlags: 400, MaxCostExceeded: 400, MissingKey: 401, InvalidKey: 401,
	QuotaExceeded: 402, InsufficientScope: 403, NotFound: 404, MethodNotAllowed: 405, RequestTimeout: 408, Conflict: 409,
	BeyondRetention: 410, PayloadTooLarge: 413, ConcurrencyExceeded: 429, Internal: 500,
}

// A Problem is a refused call, in the form of RFC 9457.
type Problem struct {
	Type      string `json:"type"`
	Title     string `json:"title"`
	Status    int    `json:"status"`
	Code      Code   `json:"code"`
	Detail    string `json:"detail"`
	Retryable bool   `json:"retryable"`
	RequestID string `json:"request_id"`
	// InvalidURLs is for the dialects that list them.
	InvalidURLs []InvalidURL `json:"-"`
}

func (p *Problem) Error() string { return p.Detail }

// NewProblem makes a Problem with its code's status.
func NewProblem(code Code, format string, args ...any) *Problem {
	status := statuses[code]
	return &Problem{
		Type: "about:blank", Title: http.StatusText(status), Status: status, Code: code, Detail: fmt.Sprintf(format, args...),
		Retryable: code == ConcurrencyExceeded || code == Internal || code == RequestTimeout,
	}
}

// Invalid refuses a bad value.
func Invalid(format string, args ...any) error { return NewProblem(InvalidParameter, format, args...) }

// ProblemOf gives the Problem for any error. One that is no fault of the client's gets no detail, which could hold a path.
func ProblemOf(err error) *Problem {
	if problem, ok := errors.AsType[*Problem](err); ok {
		return problem
	}
	if input, ok := errors.AsType[*batch.InputError](err); ok {
		code := InvalidParameter
		if input.TooCostly {
			code = MaxCostExceeded
		}
		return NewProblem(code, "%s", strings.Join(input.Problems, "; "))
	}
	if limit, ok := errors.AsType[*job.LimitError](err); ok {
		codes := map[job.Limit]Code{job.LimitAllowance: QuotaExceeded, job.LimitItems: InvalidParameter, job.LimitJobs: ConcurrencyExceeded}
		return NewProblem(codes[limit.Limit], "%v", limit)
	}
	_, setting := errors.AsType[*job.SettingError](err)
	_, state := errors.AsType[*job.StateError](err)
	switch {
	case setting:
		return NewProblem(InvalidParameter, "%v", err)
	case state, errors.Is(err, batch.ErrBusy):
		return NewProblem(Conflict, "%v", err)
	case errors.Is(err, batch.ErrNoKey):
		return NewProblem(InvalidKey, "the key is unknown or revoked")
	case errors.Is(err, batch.ErrNoJob):
		return NewProblem(NotFound, "there is no such job")
	}
	return NewProblem(Internal, "the server could not do this; its log has the cause, under this request's id")
}
