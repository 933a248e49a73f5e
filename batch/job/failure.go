package job

import "fmt"

// A Code names the cause of a failed item. Codes are stable: scripts branch on them.
type Code string

// The error codes.
const (
	CodeTimeout          Code = "ERR::UPSTREAM::TIMEOUT"
	CodeDNSFailed        Code = "ERR::UPSTREAM::DNS_FAILED"
	CodeTLSFailed        Code = "ERR::UPSTREAM::TLS_FAILED"
	CodeConnectionFailed Code = "ERR::UPSTREAM::CONNECTION_FAILED"
	CodeConnectionReset  Code = "ERR::UPSTREAM::CONNECTION_RESET"
	CodeHTTPStatus       Code = "ERR::UPSTREAM::HTTP_STATUS"
	CodeRateLimited      Code = "ERR::UPSTREAM::RATE_LIMITED"
	CodeHostDown         Code = "ERR::UPSTREAM::HOST_DOWN"
	CodeChallenge        Code = "ERR::UPSTREAM::CHALLENGE"
	CodeTooManyRedirects Code = "ERR::UPSTREAM::TOO_MANY_REDIRECTS"
	CodeTooLarge         Code = "ERR::UPSTREAM::TOO_LARGE"

	CodeProxyUnreachable Code = "ERR::PROXY::UNREACHABLE"
	CodeProxyAuthFailed  Code = "ERR::PROXY::AUTH_FAILED"
	CodeProxyExhausted   Code = "ERR::PROXY::EXHAUSTED"

	CodeRenderFailed      Code = "ERR::ENGINE::RENDER_FAILED"
	CodeEngineUnavailable Code = "ERR::ENGINE::UNAVAILABLE"

	CodeExtractFailed Code = "ERR::EXTRACT::FAILED"
	CodeInvalidRules  Code = "ERR::EXTRACT::INVALID_RULES"

	CodeInvalidURL    Code = "ERR::SECURITY::INVALID_URL"
	CodeSSRFBlocked   Code = "ERR::SECURITY::SSRF_BLOCKED"
	CodeRobotsBlocked Code = "ERR::SECURITY::ROBOTS_BLOCKED"
)

// A Failure is the verdict on a URL that gave no content. Trouble of sheaf's own, such as a full disk,
// is an ordinary error and never a Failure.
type Failure struct {
	Code      Code   `json:"code"`
	Message   string `json:"message"`
	Retryable bool   `json:"retryable"`
}

// Fail makes a Failure that another attempt would only repeat.
func Fail(code Code, format string, args ...any) *Failure {
	return &Failure{Code: code, Message: fmt.Sprintf(format, args...)}
}

// FailForNow makes a Failure that a later attempt may get past.
func FailForNow(code Code, format string, args ...any) *Failure {
	return &Failure{Code: code, Message: fmt.Sprintf(format, args...), Retryable: true}
}

func (f *Failure) Error() string { return string(f.Code) + ": " + f.Message }
