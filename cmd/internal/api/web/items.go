package web

import (
	"strconv"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
)

// An InvalidURL is an entry that was left out of a job.
type InvalidURL struct {
	URL   string `json:"url"`
	Error string `json:"error"`
}

// Items reads a list of URLs.
func Items(urls []string) []job.Item {
	items := make([]job.Item, len(urls))
	for i, typed := range urls {
		items[i] = job.NewItem(typed)
	}
	return items
}

// ValidItems reads a list of URLs, and sets the bad ones aside.
func ValidItems(urls []string) (items []job.Item, invalid []InvalidURL) {
	invalid = []InvalidURL{}
	for _, item := range Items(urls) {
		if item.Problem == "" {
			items = append(items, item)
		} else {
			invalid = append(invalid, InvalidURL{job.HideCredentials(item.URL), item.Problem})
		}
	}
	return items, invalid
}

// CheckCount refuses a list that is too long for one call. Dialects call it before they read any entry.
func (c *Call) CheckCount(entries int) error {
	if entries > c.Limits.Items {
		return Invalid("there are %d items, and one call takes at most %d", entries, c.Limits.Items)
	}
	return nil
}

// input holds items to the limit on their settings, and to the server's address policy.
func (c *Call) input(items []job.Item) (batch.Input, error) {
	for i := range items {
		item := &items[i]
		item.Policy, item.Place = c.policy(), job.Place{Source: "Item " + strconv.Itoa(i)}
		if len(item.Overrides) > c.Limits.ItemSettingsBytes {
			return batch.Input{}, Invalid("%s: its settings are larger than %d bytes", item.Place, c.Limits.ItemSettingsBytes)
		}
	}
	return batch.Items(items...), nil
}
