package browser

import (
	"fmt"
	"net/http"
	"net/netip"
	"slices"

	"github.com/go-rod/rod/lib/proto"
	"golang.org/x/net/publicsuffix"

	"github.com/sheaf/sheaf/batch/job"
)

// maxLosses is how many are remembered for a page. Its own usually come before those of its advertisers.
const maxLosses = 64

// A loss is a script, or a script's data, that did not load.
type loss struct {
	url    job.URL
	status int // zero if there was no answer
}

// String leaves out the query, in which pages put their tokens.
func (l loss) String() string {
	if l.status == 0 {
		return fmt.Sprintf("%.200s could not be loaded", l.url.Origin()+l.url.Path())
	}
	return fmt.Sprintf("%.200s answered %d", l.url.Origin()+l.url.Path(), l.status)
}

func (t *traffic) lose(id proto.NetworkRequestID, status int) {
	request, _ := t.lookUp(id)
	matters := slices.Contains([]proto.NetworkResourceType{proto.NetworkResourceTypeScript, proto.NetworkResourceTypeXHR, proto.NetworkResourceTypeFetch}, request.kind)
	if u, err := job.ParseURL(request.url); matters && err == nil {
		t.change(func(a *activity) {
			if len(a.losses) < maxLosses {
				a.losses = append(a.losses, loss{u, status})
			}
		})
	}
}

// ownLoss gives the first loss from the page's own site, such as from api.shop.example for www.shop.example.
func ownLoss(losses []loss, page job.URL) (loss, bool) {
	i := slices.IndexFunc(losses, func(l loss) bool { return siteOf(l.url) == siteOf(page) })
	if i < 0 {
		return loss{}, false
	}
	return losses[i], true
}

func siteOf(u job.URL) string {
	site, err := publicsuffix.EffectiveTLDPlusOne(u.Hostname())
	if _, notAddress := netip.ParseAddr(u.Hostname()); err != nil || notAddress == nil {
		return u.Host
	}
	return site
}

// emptiedBy is the verdict on a page that shows nothing and has losses.
func emptiedBy(losses []loss, page job.URL) *job.Failure {
	own, isOwn := ownLoss(losses, page)
	switch {
	case !isOwn:
		own = losses[0]
	case own.status == http.StatusTooManyRequests:
		return job.FailForNow(job.CodeRateLimited, "the page stayed empty, and %s", own)
	}
	return job.FailForNow(job.CodeRenderFailed, "the page stayed empty, and %s", own)
}
