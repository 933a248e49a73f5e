package job

// A Contact is what one request showed about its host, as opposed to its URL.
type Contact int

// The kinds of contact.
const (
	NoContact   Contact = iota // nothing: the request was stopped by a rule, a proxy or a certificate
	Answered                   // an HTTP answer other than the next two
	Throttled                  // 429
	Erring                     // 500, 502, 503 or 504
	Silent                     // a timeout or a broken connection, which one URL can cause
	Unreachable                // no connection could be made, whatever the URL
	Offline                    // no answer, and the signs are that no other host can be reached either
)

// IsAnswer reports whether the host sent a status line.
func (c Contact) IsAnswer() bool {
	return c == Answered || c == Throttled || c == Erring
}
