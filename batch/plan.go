package batch

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/render"
)

// A plan is all that follows from the settings of one item. Items with the same settings share one.
type plan struct {
	settings    job.ItemSettings
	content     *render.Plan
	key         int64 // the same for plans that give the same results
	least, most job.Credits
}

// plans makes and remembers the plans of one job. It serves one goroutine.
type plans struct {
	settings  *job.Settings
	secretive bool // the job has credentials, which not every host may have
	known     map[planKey]*plan
}

type planKey struct {
	overrides string
	trusted   bool
}

func newPlans(settings *job.Settings) *plans {
	return &plans{settings: settings, secretive: len(settings.Headers.Credentials()) > 0, known: map[planKey]*plan{}}
}

func (p *plans) of(item *job.Item) (*plan, error) {
	// An item can have header_hosts of its own, so it takes its settings to tell whether its host is trusted.
	made, err := p.with(planKey{overrides: item.Overrides})
	if err == nil && p.secretive && made.settings.Trusts(item.Host) {
		return p.with(planKey{item.Overrides, true})
	}
	return made, err
}

func (p *plans) with(key planKey) (*plan, error) {
	if known := p.known[key]; known != nil {
		return known, nil
	}
	settings, err := p.settings.ForItem(key.overrides, key.trusted)
	if err != nil {
		return nil, err
	}
	if len(settings.Formats)+len(settings.Extract) == 0 {
		return nil, errors.New("formats: want at least one format, or a field to extract")
	}
	made := &plan{settings: settings}
	if made.content, err = render.Compile(settings.Shape); err != nil {
		return nil, err
	}
	if settings.WaitFor != "" {
		if _, err := render.Compile(job.Shape{Require: settings.WaitFor}); err != nil {
			return nil, errors.New("wait_for" + strings.TrimPrefix(err.Error(), "require"))
		}
	}
	essence, err := json.Marshal(settings.Essence())
	if err != nil {
		return nil, err
	}
	made.key = int64(xxh3.Hash(essence))
	made.least, made.most = p.settings.Prices(settings.Render)
	// A list can give every item settings of its own.
	if len(p.known) == 1024 {
		clear(p.known)
	}
	p.known[key] = made
	return made, nil
}
