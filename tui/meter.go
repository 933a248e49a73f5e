package tui

import (
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

const (
	// Rates are over the last few seconds, and the time left over a longer stretch, so that it does not jump about.
	rateWindow, forecastWindow = 3 * time.Second, 20 * time.Second
	keptSeconds                = 120
)

// A Meter works out rates from a job's snapshots. The zero value is ready.
type Meter struct {
	seconds []sample // about a second apart
	latest  sample
	movedAt time.Time // when an item last ended
}

type sample struct {
	at           time.Time
	items, bytes int64
	remaining    int64
}

// Add takes in the next snapshot.
func (m *Meter) Add(s *job.Snapshot) {
	p := s.Job.Progress
	if p.Succeeded+p.Failed != m.latest.items {
		m.movedAt = s.At
	}
	m.latest = sample{s.At, p.Succeeded + p.Failed, p.Bytes, p.Remaining()}
	if n := len(m.seconds); n == 0 || s.At.Sub(m.seconds[n-1].at) >= time.Second*9/10 {
		m.seconds = append(m.seconds[max(0, n-keptSeconds):], m.latest)
	}
}

func (m *Meter) over(window time.Duration) (items, bytes float64) {
	from := m.latest
	for i := len(m.seconds) - 1; i >= 0 && m.latest.at.Sub(from.at) < window; i-- {
		from = m.seconds[i]
	}
	return between(from, m.latest)
}

func between(from, to sample) (items, bytes float64) {
	seconds := to.at.Sub(from.at).Seconds()
	if seconds <= 0 {
		return 0, 0
	}
	return float64(max(0, to.items-from.items)) / seconds, float64(max(0, to.bytes-from.bytes)) / seconds
}

// Rates gives the pages and the bytes a second of late.
func (m *Meter) Rates() (pages, bytes float64) { return m.over(rateWindow) }

// TimeLeft is zero if there is no telling, as when three pages are overdue.
func (m *Meter) TimeLeft() time.Duration {
	const year = 365 * 24 * 3600
	pages, _ := m.over(forecastWindow)
	if stalled := m.latest.at.Sub(m.movedAt); pages == 0 || stalled >= rateWindow && stalled.Seconds()*pages >= 3 {
		return 0
	}
	return time.Duration(min(float64(m.latest.remaining)/pages, year) * float64(time.Second))
}

// sparkline draws the pages of each of the last seconds.
func (m *Meter) sparkline(width int) string {
	levels := []rune("▁▂▃▄▅▆▇█")
	var rates []float64
	peak := 1.0
	for i := max(1, len(m.seconds)-width); i < len(m.seconds); i++ {
		rate, _ := between(m.seconds[i-1], m.seconds[i])
		rates, peak = append(rates, rate), max(peak, rate)
	}
	line := make([]rune, len(rates))
	for i, rate := range rates {
		line[i] = levels[int(rate/peak*float64(len(levels)-1)+0.5)]
	}
	return string(line)
}
