package batch

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/sheaf/sheaf/batch/job"
)

// A Draft is an input that has been checked whole, with its settings. It is not stored yet.
type Draft struct {
	Quote    Quote
	Settings job.Settings
	// For a job from the API.
	Terms    job.Terms
	Warnings []string

	input     Input
	inputKey  string // the same for the same input
	resumeKey string // the same for the same input, name and results
}

// A Quote says what a job would hold.
type Quote struct {
	Entries  int64       `json:"entries"` // in the input
	Matched  int64       `json:"-"`       // of those, in this shard or another
	Items    int64       `json:"items"`
	Invalid  int64       `json:"invalid"` // items that would be skipped
	Repeats  int64       `json:"duplicates"`
	Estimate job.Credits `json:"estimated_credits"` // the highest possible cost
	Uncapped job.Credits `json:"-"`                 // the same without a budget
}

// Check reads the whole input. It refuses, with an *InputError, what a job with these settings could not take.
// It accepts an input with no entries, which only the caller can judge.
func Check(input Input, settings job.Settings) (*Draft, error) {
	draft := &Draft{Settings: settings, input: input}
	if _, err := newPlans(&settings).of(&job.Item{}); err != nil {
		return nil, refuse("%v", err)
	}
	var hosts soleHost
	digest := xxh3.New()
	fmt.Fprintln(digest, input.Shard, input.Sitemaps, input.Filter)
	for _, sitemap := range input.Sitemaps {
		hosts.add(sitemap.Host)
	}
	var fields []byte
	var err error
	draft.Quote, err = inspect(newSieve(&settings, 0), input, func(item *job.Item) {
		hosts.add(item.Host)
		if !item.Discovered {
			fields = binary.AppendVarint(fields[:0], item.Seq)
			for _, field := range []string{item.URL, item.ExternalID, string(item.Meta), item.Overrides} {
				fields = append(binary.AppendVarint(fields, int64(len(field))), field...)
			}
			_, _ = digest.Write(fields) // a hash takes all
		}
	})
	if err != nil {
		return nil, err
	}
	if err := hosts.trust(&draft.Settings); err != nil {
		return nil, err
	}
	if settings.CreditBudget > 0 {
		draft.Quote.Estimate = min(draft.Quote.Estimate, settings.CreditBudget)
	}
	draft.inputKey = fmt.Sprintf("%x", digest.Sum128().Bytes())
	err = json.NewEncoder(digest).Encode(job.Settings{ItemSettings: settings.Essence(), Name: settings.Name, Since: settings.Since, Open: settings.Open, Dedupe: settings.Dedupe})
	draft.resumeKey = fmt.Sprintf("%x", digest.Sum128().Bytes())
	return draft, err
}

// inspect counts what the sieve lets through, shows it to visit whatever its shard, and refuses bad entries.
func inspect(s *sieve, input Input, visit func(*job.Item)) (quote Quote, err error) {
	settings, firstSeq := s.plans.settings, s.nextSeq
	var invalid, costly InputError
	for c, err := range s.sift(input) {
		if err != nil {
			return quote, err
		}
		visit(&c.Item)
		quote.Matched++
		switch {
		case c.Problem != "" && !settings.SkipInvalid:
			invalid.add(&c.Item, c.Problem)
		case c.Problem == "" && settings.MaxCost > 0 && c.plan.least > settings.MaxCost:
			costly.add(&c.Item, fmt.Sprintf("it costs %s credits, and max_cost is %s", c.plan.least, settings.MaxCost))
		case !input.Shard.has(c.Host):
		case c.Problem != "":
			quote.Items++
			quote.Invalid++
		default:
			quote.Items++
			quote.Estimate += c.plan.most
		}
	}
	quote.Entries, quote.Repeats, quote.Uncapped = s.nextSeq-firstSeq, s.repeats, quote.Estimate
	if invalid.Count > 0 {
		invalid.Advice = "nothing was stored; correct the input, or give bad entries a skipped result with --skip-invalid"
		return quote, &invalid
	}
	if costly.Count > 0 {
		costly.TooCostly = true
		return quote, &costly
	}
	return quote, nil
}

// Hosts counts the hosts of the draft's items.
func (d *Draft) Hosts() (int, error) {
	hosts := map[uint64]struct{}{}
	for item, err := range d.input.taken(newSieve(&d.Settings, 0)) {
		if err != nil {
			return 0, err
		}
		if item.Problem == "" {
			hosts[xxh3.HashString(item.Host)] = struct{}{}
		}
	}
	return len(hosts), nil
}

// soleHost finds out whether a list has exactly one host.
type soleHost struct {
	name    string
	several bool
}

func (h *soleHost) add(host string) {
	if h.name == "" {
		h.name = host
	} else if host != "" && host != h.name {
		h.several = true
	}
}

// trust gives job-wide credentials to the list's only host, if the user has named none. It does not guess among several.
func (h *soleHost) trust(settings *job.Settings) error {
	credentials := settings.Headers.Credentials()
	switch {
	case len(credentials) == 0 || len(settings.HeaderHosts) > 0:
	case h.several:
		return refuse("%s would go to every host of the list; name those that may have it in header_hosts, such as --header-host %s",
			strings.Join(credentials, " and "), h.name)
	case h.name == "":
		if settings.Open {
			return refuse("name the hosts that may have %s in header_hosts (--header-host)", strings.Join(credentials, " and "))
		}
	default:
		settings.HeaderHosts = []string{h.name}
	}
	return nil
}
