package schedule

import (
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

// A network that has not been seen to work is waited for less long than one that has gone, since the hosts may simply be dead.
const (
	// A machine that has just woken has its network within this time.
	wakingPatience = 30 * time.Second
	// It is unlikely that this many hosts are all dead, or that so many more begin to give 5xx at once.
	manyHosts, manyErring = 3, 8
	manyPatience          = 2 * time.Minute
)

// A network is what all hosts together have shown of the way to them.
type network struct {
	heard  bool // some host has answered this process
	worked bool // or has served a page, perhaps to an earlier one

	offlineSince, offlineAt time.Time // of the first and the latest sign of an outage; the second is zero once it is over
	patience                time.Duration

	erring      int // hosts that have given 5xx since any served a page
	erringSince time.Time
	lead        int // pages served, less the hosts that have begun to give 5xx
}

// judge takes in t's request. It gives the contact, as Offline if the lack of an answer seems to be everyone's.
func (n *network) judge(now time.Time, t *Task, contact job.Contact) job.Contact {
	h, many := t.at.host, len(t.at.queue.lanes) >= manyHosts
	n.worked = n.worked || h.known
	if contact.IsAnswer() {
		n.heard, n.offlineAt = true, time.Time{}
		if contact == job.Erring {
			n.noteErring(now, h)
		}
		return contact
	}
	ongoing := !n.offlineAt.IsZero() && now.Sub(n.offlineAt) < manyPatience
	if contact == job.NoContact || contact != job.Offline && (n.heard || !many && !ongoing) {
		return contact
	}
	if n.offlineAt = now; !ongoing {
		n.offlineSince, n.patience = now, wakingPatience
	}
	if n.worked || n.heard {
		n.patience = patience
	} else if many {
		n.patience = manyPatience
	}
	return job.Offline
}

func (n *network) isAwaited(now time.Time) bool { return now.Sub(n.offlineSince) < n.patience }

func (n *network) noteErring(now time.Time, h *host) {
	if !h.erring {
		n.lead--
		h.erring, h.leadThen = true, n.lead
	} else if n.lead > h.leadThen {
		return // most others have worked since it began, so it is no sign of an outage when only its like are left
	}
	if n.erring == 0 {
		n.erringSince = now
	}
	if h.erredAt.Before(n.erringSince) {
		n.erring++
	}
	h.erredAt = now
}

// notePage takes in a page whose request started at the given time.
func (n *network) notePage(started time.Time) {
	n.lead++
	if !started.Before(n.erringSince) {
		n.erring = 0
	}
}

// allErr reports whether 5xx come from something that the hosts share, such as a proxy or a CDN, and that is still waited for.
func (n *network) allErr(now time.Time) bool {
	return n.erring >= manyErring && now.Sub(n.erringSince) < manyPatience
}
