package schedule

import "time"

const (
	// After a 429 the rate is this share of the last second's. That second usually held a burst allowance too.
	rateCut = 0.75
	// The rate grows by the first for each answer, and by the second once it is near the one that was refused.
	rateGrowth, carefulGrowth = 1.01, 1.001
	carefulFrom               = 0.85
	quotaRest                 = 10 * time.Second
	slowestRate               = 1.0 / 60
)

// A pace is the request rate that a host has shown it will take.
type pace struct {
	rate        float64 // requests a second; zero until the first 429
	refusedRate float64 // the paced rate at the last 429
	picky       int     // zero, or one more than the URLs that it has refused since it was found picky
	hasLimit    bool    // it has served a URL that it had refused
	cutAt       time.Time
	answers     int // since then

	// Starts in the current and the previous second, from which those of the last second are estimated.
	secondBegan       time.Time
	current, previous float64
}

func (p *pace) interval() time.Duration {
	if p.rate == 0 {
		return 0
	}
	return time.Duration(float64(time.Second) / p.rate)
}

// recentStarts estimates how many requests started in the last second.
func (p *pace) recentStarts(now time.Time) float64 {
	switch age := now.Sub(p.secondBegan); {
	case age >= 2*time.Second:
		p.secondBegan, p.current, p.previous = now, 0, 0
	case age >= time.Second:
		p.secondBegan, p.current, p.previous = p.secondBegan.Add(time.Second), 0, p.current
	}
	return p.current + p.previous*(1-now.Sub(p.secondBegan).Seconds())
}

// cut slows down after a 429 for a request that had lastSecond others just before it.
func (p *pace) cut(now time.Time, lastSecond float64, retryAfter time.Duration) {
	sinceLastCut := float64(p.answers) / now.Sub(p.cutAt).Seconds()
	p.cutAt, p.answers = now, 0
	switch {
	case p.rate == 0:
		p.rate = rateCut * max(lastSecond, 2)
	case retryAfter >= quotaRest:
		// The host has a quota, which went in a burst. What it gave from one refusal to the next is its rate.
		p.refusedRate = max(min(p.rate, sinceLastCut), slowestRate)
		p.rate = carefulFrom * p.refusedRate
	default:
		// Right after a rest the last second was empty, and says nothing of what the host takes.
		p.refusedRate = p.rate
		p.rate = max(rateCut*min(p.rate, max(lastSecond, p.rate*rateCut)), slowestRate)
	}
}

// restore undoes a cut from the given rate, unless the pace is faster already.
func (p *pace) restore(rate float64) {
	if p.rate != 0 && (rate == 0 || rate > p.rate) {
		p.rate, p.refusedRate = rate, 0
	}
}

func (p *pace) speedUp() {
	const unpaced = 1e5
	switch {
	case p.rate > carefulFrom*p.refusedRate && p.rate < p.refusedRate:
		p.rate *= carefulGrowth
	case p.rate < unpaced:
		p.rate *= rateGrowth
	}
}
