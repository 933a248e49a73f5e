package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/key"
	"github.com/charmbracelet/x/ansi"
	"github.com/dustin/go-humanize"

	"github.com/sheaf/sheaf/batch/job"
)

// widest keeps the lines readable on a very wide terminal.
const widest = 120

func (m *model) View() string {
	if m.snapshot.At.IsZero() {
		return ""
	}
	width, k := min(m.width, widest), &m.keys
	lines, keys := m.top(width), []key.Binding{k.stop, k.pause, k.failures, k.more}
	room := m.height - len(lines) - 1 - min(m.height/24, 1)
	if m.showFailures {
		list := m.failureList(width, room)
		lines, keys = append(lines, list[:max(0, min(len(list), room))]...), []key.Binding{k.stop, k.back, k.up}
	} else {
		lines = append(lines, m.sections(width, room)...)
	}
	lines = slices.Concat(lines, make([]string, m.height))[:max(m.height-1, 1)]
	m.styles.help.Width = width
	lines = append(lines, m.styles.help.ShortHelpView(keys))[:m.height]
	for i := range lines {
		lines[i] = ansi.Truncate(lines[i], width, "…")
	}
	return strings.Join(lines, "\n")
}

// top draws how far the job is, and how fast it goes.
func (m *model) top(width int) []string {
	j, s := &m.snapshot.Job, &m.styles
	p := j.Progress
	done := fmt.Sprintf("%s of %s", humanize.Comma(p.Completed()), humanize.Comma(p.Total))
	if left := m.meter.TimeLeft(); left > 0 && !m.paused {
		done += ", " + Left(left)
	}
	title := s.strong.Render("sheaf") + " " + Printable(cmp.Or(j.Settings.Name, j.ID))
	lines := []string{spread(title, done, width)}
	if lines[0] == title {
		lines[0] = done
	}
	percent := p.Object().Percent
	s.bar.Width = max(width-5, 1)
	lines = append(lines, s.bar.ViewAs(percent/100)+fmt.Sprintf(" %3d%%", int(percent)))

	count := func(n int64, what string, style func(...string) string) string {
		if n == 0 {
			style = s.faint.Render
		}
		return style(humanize.Comma(n) + " " + what)
	}
	lines = append(lines, flow(append([]string{
		count(p.Succeeded, "succeeded", s.good.Render), count(p.Missing, "missing", s.notable.Render),
		count(p.Failed, "failed", s.bad.Render), count(p.Skipped+p.Cancelled, "skipped", s.notable.Render),
	}, budgets(j)...), width)...)

	pages, bytes := m.meter.Rates()
	speed := fit(Rate(pages)+" pages/s", 15) + fit(humanize.Bytes(uint64(bytes))+"/s", 11)
	return append(lines, speed+s.accent.Render(m.meter.sparkline(width-26)), m.why())
}

func budgets(j *job.Job) (parts []string) {
	s, p := &j.Settings, j.Progress
	if s.CreditBudget > 0 {
		parts = append(parts, fmt.Sprintf("%s of %s credits", p.Credits, s.CreditBudget))
	}
	if s.MaxBytes > 0 {
		parts = append(parts, fmt.Sprintf("%s of %s", job.Size(p.ContentBytes), s.MaxBytes))
	}
	if s.MaxDuration > 0 {
		parts = append(parts, fmt.Sprintf("%s of %s", Roughly(j.Worked), s.MaxDuration))
	}
	return parts
}

// why says what keeps the job from going faster.
func (m *model) why() string {
	j, s := &m.snapshot.Job, &m.styles
	a := &m.snapshot.Activity
	inFlight := fmt.Sprintf("%d of %d in flight", a.InFlight, m.concurrency())
	switch a.Brake {
	case job.BrakeHeld:
		return s.notable.Render("Paused") + ", with " + inFlight
	case job.BrakeLeaving:
		return s.notable.Render("Stopping") + fmt.Sprintf(": %d still in flight; q again stops at once", a.InFlight)
	case job.BrakeIdle:
		return "Waiting for more items"
	case job.BrakeOutput:
		return inFlight + s.notable.Render(", waiting for the output to be read")
	case job.BrakeCPU:
		return inFlight + s.faint.Render(", as fast as this machine converts pages")
	case job.BrakeConcurrency:
		return inFlight + s.faint.Render(", the limit; + raises it")
	case job.BrakeBrowser:
		return inFlight + s.faint.Render(", and every browser tab is busy")
	case job.BrakeHosts:
		return inFlight + s.faint.Render(", all that the hosts allow")
	}
	if j.Status.Finished() {
		return "Writing the output"
	} else if j.Progress.Remaining() == 0 {
		return "Waiting for more items"
	}
	return s.notable.Render("No process is working this job")
}

// sections shares the room between hosts, requests and failures. Each takes a blank line and a heading beside its rows.
func (m *model) sections(width, room int) []string {
	a, causes := &m.snapshot.Activity, m.snapshot.Causes
	take := func(wanted, least int) int {
		rows := min(wanted, room-2-least)
		if rows <= 0 {
			return 0
		}
		room -= rows + 2
		return rows
	}
	// Rows are kept for the requests even while there are none, so that the view does not jump.
	const forHosts = 2 + 3
	failureRows := take(min(len(causes), max(3, room/6)), forHosts)
	requestRows := take(max(2, min(room/6, 6)), forHosts)
	hostRows := take(min(room, 24), 0)

	var lines []string
	section := func(rows int, all []string) {
		if rows > 0 && a.Brake != "" {
			lines = append(append(lines, ""), slices.Concat(all, make([]string, rows))[:rows+1]...)
		}
	}
	section(hostRows, m.hosts(width, hostRows))
	section(requestRows, m.requests(width))
	if failureRows > 0 {
		lines = append(lines, "", m.styles.strong.Render("Failures"))
		for i := range causes[:failureRows] {
			lines = append(lines, m.cause(&causes[i], Printable(causes[i].Latest().Message)))
		}
	}
	return lines
}

func (m *model) hosts(width, rows int) []string {
	a, s := &m.snapshot.Activity, &m.styles
	title := "Hosts: " + humanize.Comma(int64(a.Hosts))
	if a.Waiting > 0 {
		title += fmt.Sprintf(", %s waiting", humanize.Comma(int64(a.Waiting)))
	}
	// A narrow terminal keeps the name and the state.
	row := func(name, left, inFlight, rate, state string) string {
		if width < 72 {
			return fit(name, width/2-1) + " " + state
		}
		return fit(name, min(width-56, 40)) + fmt.Sprintf(" %7s  %9s  %7s  ", left, inFlight, rate) + state
	}
	lines := []string{s.strong.Render(row(title, "to go", "in flight", "pages/s", ""))}
	hosts := a.Busiest
	// The hosts that wait come first, and get at most half the rows if others are at work.
	if working := slices.IndexFunc(hosts, func(h job.HostActivity) bool { return !h.Waits() }); working > (rows+1)/2 {
		hosts = slices.Concat(hosts[:min(working, max((rows+1)/2, rows-len(hosts[working:])))], hosts[working:])
	}
	for i := range hosts {
		h := &hosts[i]
		lines = append(lines, row(Printable(h.Name), humanize.Comma(int64(h.Pending)), fmt.Sprintf("%d of %d", h.InFlight, h.Limit), Rate(h.Rate), m.hostState(h)))
	}
	return lines
}

func (m *model) hostState(h *job.HostActivity) string {
	s := &m.styles
	switch {
	case h.Trouble == job.HostDown:
		return s.bad.Render("down, being probed")
	case h.Trouble == job.HostSilent:
		return s.bad.Render("no answer yet")
	case h.Rest > 0 && h.Trouble == job.HostThrottled:
		return s.notable.Render("resting " + Roughly(h.Rest) + " after 429")
	case h.Rest > 0:
		return s.notable.Render("resting " + Roughly(h.Rest) + ", as it asked")
	case h.Trouble == job.HostThrottled:
		return s.notable.Render("paced to " + Rate(h.MaxRate) + "/s after 429")
	case h.MaxRate > 0:
		return s.faint.Render("paced to " + Rate(h.MaxRate) + "/s")
	case h.Latency == 0:
		return s.faint.Render("first request")
	}
	return s.faint.Render(fmt.Sprintf("answers in %d ms", h.Latency.Milliseconds()))
}

func (m *model) requests(width int) []string {
	lines := []string{m.styles.strong.Render("Oldest in flight")}
	for _, r := range m.snapshot.Activity.Oldest {
		lines = append(lines, fmt.Sprintf("%6s  %s", Roughly(r.Age), shortURL(r.URL, width-8)))
	}
	return lines
}

func (m *model) cause(c *job.Cause, note string) string {
	name := strings.TrimPrefix(strings.TrimPrefix(string(c.Code), "ERR::"), "UPSTREAM::")
	if c.HTTPStatus != 0 {
		name = fmt.Sprint("HTTP ", c.HTTPStatus)
	}
	return fmt.Sprintf("%6s  %s  %s", humanize.Comma(c.Count), m.styles.bad.Render(name), m.styles.faint.Render(note))
}

// failureList draws the latest failures of each cause, scrolled to where the user is.
func (m *model) failureList(width, room int) []string {
	var lines []string
	for i := range m.snapshot.Causes {
		c, note, message := &m.snapshot.Causes[i], "", ""
		if int64(len(c.Recent)) < c.Count {
			note = fmt.Sprintf("the latest %d", len(c.Recent))
		}
		lines = append(lines, "", m.cause(c, note))
		for _, example := range slices.Backward(c.Recent) {
			if example.Message != message {
				message = example.Message
				for line := range strings.Lines(ansi.Wrap(Printable(message), max(width-8, 8), "")) {
					lines = append(lines, "        "+m.styles.faint.Render(strings.TrimSpace(line)))
				}
			}
			lines = append(lines, "          "+shortURL(example.URL, width-10))
		}
	}
	if len(lines) == 0 {
		return []string{"", "Nothing has failed."}
	}
	m.scroll = max(0, min(m.scroll, len(lines)-room))
	return lines[m.scroll:]
}
