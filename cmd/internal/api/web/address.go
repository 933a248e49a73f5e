package web

import (
	"net/netip"
	"net/url"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
)

func (c *Call) policy() job.Policy {
	if c.AllowPrivate {
		return job.RemotePrivate
	}
	return job.Remote
}

// Approve holds a webhook's URL to the server's rules, and gives it a policy and a new secret.
// Where its name leads is judged when it is dialled.
func (c *Call) Approve(w *job.Webhook, plain bool) error {
	u, err := job.ParseURL(w.URL)
	if err != nil {
		return Invalid("webhook: %v", err)
	}
	_, notLiteral := netip.ParseAddr(u.Hostname())
	port := (&url.URL{Host: u.Host}).Port()
	switch {
	case c.AllowPrivate:
	case plain && port != "" && port != "80" && port != "443":
		return Invalid("webhook: its port must be 80 or 443, unless the server runs with --allow-private")
	case notLiteral == nil || u.Hostname() == "localhost" || !plain && u.Scheme != "https":
		return Invalid("webhook: it must be https on a public host name, unless the server runs with --allow-private")
	}
	w.Policy, w.Secret = c.policy(), batch.NewWebhookSecret()
	return nil
}
