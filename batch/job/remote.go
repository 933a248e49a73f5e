package job

import (
	"encoding/json"
	"time"
)

// The policies of items that came through the API. They hold for an item's proxies too.
const (
	// Remote reaches public addresses only.
	Remote = Public + 1 + iota
	// RemotePrivate came through a server that allows private addresses.
	RemotePrivate
)

// A Dialect is the wire format in which a job was submitted to the API, and in which its events are sent.
type Dialect string

// The dialects. A job from the command line has none.
const (
	DialectV1        Dialect = "v1"
	DialectScrapa    Dialect = "scrapa"
	DialectScavio    Dialect = "scavio"
	DialectFirecrawl Dialect = "firecrawl"
)

// Terms are what the API has promised, and will charge, for a job made there.
type Terms struct {
	Dialect Dialect `json:"dialect,omitempty"`
	Key     int64   `json:"key,omitempty"` // the number of the key that pays
	// Confined says that the key sees only its own jobs.
	Confined bool `json:"confined,omitempty"`
	// Metered takes the key's allowance page by page, where otherwise the job's highest cost is held from the start.
	Metered     bool      `json:"metered,omitempty"`
	StopAt      time.Time `json:"stop_at,omitzero"`
	KeepUntil   int64     `json:"keep_until,omitempty"` // Unix milliseconds; results do not expire before
	Idempotency string    `json:"idempotency,omitempty"`
	BaseURL     string    `json:"base_url,omitempty"` // of the server, as the client saw it
	// Own is whatever else the dialect needs to remember of the request.
	Own json.RawMessage `json:"own,omitempty"`
}

// A KeyScope is a set of routes that a key may use.
type KeyScope string

// The scopes.
const (
	ScopeBatch  KeyScope = "batch"
	ScopeScrape KeyScope = "scrape"
	ScopeRead   KeyScope = "read"
)

// KeyScopes lists them all.
func KeyScopes() []KeyScope { return []KeyScope{ScopeBatch, ScopeScrape, ScopeRead} }

// A Key lets a client use the API. The secret itself is not kept.
type Key struct {
	No     int64      `json:"id"`
	Name   string     `json:"name"`
	Scopes []KeyScope `json:"scopes"`
	KeyLimits
	Spent     Credits   `json:"spent"` // in this calendar month, by UTC
	Held      Credits   `json:"held"`  // by unfinished jobs
	Jobs      int       `json:"unfinished_jobs"`
	CreatedAt time.Time `json:"created_at"`
	RevokedAt time.Time `json:"revoked_at,omitzero"`
}

// KeyLimits are a key's ceilings. Zero is none.
type KeyLimits struct {
	Allowance Credits `json:"allowance,omitempty"` // a month
	MaxItems  int64   `json:"max_items,omitempty"` // in one job
	MaxJobs   int     `json:"max_jobs,omitempty"`  // unfinished at once
}

// Remaining is the part of the allowance that is neither spent nor held.
func (k *Key) Remaining() Credits { return max(0, k.Allowance-k.Spent-k.Held) }

// A Limit is one of a key's ceilings.
type Limit int

// The limits.
const (
	LimitAllowance Limit = iota
	LimitItems
	LimitJobs
)

// A LimitError refuses what would take a key past a ceiling.
type LimitError struct {
	Limit   Limit
	Message string
}

func (e *LimitError) Error() string { return e.Message }

// Claim is what the job holds of its key's allowance: no more than its budget lets it spend.
func (j *Job) Claim() Credits {
	if budget := j.Settings.CreditBudget; budget > 0 {
		return max(0, min(j.Held, budget-j.Progress.Credits))
	}
	return j.Held
}
