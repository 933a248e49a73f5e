package tui

import (
	"time"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"github.com/sheaf/sheaf/batch/job"
)

// lookEvery is often enough to look alive, and rare enough to cost nothing.
const lookEvery = 250 * time.Millisecond

type keyMap struct{ pause, more, fewer, failures, stop, up, down, pageUp, pageDown, back, suspend key.Binding }

func newKeyMap(watching bool) keyMap {
	bind := func(shown, does string, keys ...string) key.Binding {
		return key.NewBinding(key.WithKeys(keys...), key.WithHelp(shown, does))
	}
	keys := keyMap{
		pause: bind("p", "pause", "p", " "), more: bind("+/-", "concurrency", "+", "="), fewer: bind("", "", "-", "_"),
		failures: bind("f", "failures", "f", "tab"), stop: bind("q", "stop", "q", "ctrl+c"), suspend: bind("", "", "ctrl+z"),
		up: bind("↑/↓", "scroll", "up", "k"), down: bind("", "", "down", "j"), pageUp: bind("", "", "pgup"), pageDown: bind("", "", "pgdown"),
		back: bind("f", "back", "esc"),
	}
	if watching {
		keys.stop.SetHelp("q", "stop watching")
	}
	return keys
}

type model struct {
	controls Controls
	styles   styles
	keys     keyMap

	width, height int
	snapshot      job.Snapshot
	meter         Meter
	paused        bool
	// wanted is the concurrency last asked for, which the snapshots take a moment to show.
	wanted   int
	wantedAt time.Time

	showFailures bool
	scroll       int
}

// A look is the outcome of asking for a snapshot.
type look struct {
	snapshot job.Snapshot
	err      error
}

func newModel(controls Controls, s styles) *model {
	return &model{controls: controls, styles: s, keys: newKeyMap(controls.Watching), width: 80, height: 24}
}

func (m *model) look() tea.Msg {
	snapshot, err := m.controls.Look()
	return look{snapshot, err}
}

func (m *model) Init() tea.Cmd { return m.look }

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		if msg.Width > 0 && msg.Height > 0 {
			m.width, m.height = msg.Width, msg.Height
		}
	case look:
		// The work itself reports a database that fails.
		if msg.err == nil {
			m.snapshot = msg.snapshot
			m.meter.Add(&msg.snapshot)
		}
		return m, tea.Tick(lookEvery, func(time.Time) tea.Msg { return m.look() })
	case tea.KeyMsg:
		if msg.Type != tea.KeyRunes {
			return m, m.press(msg)
		}
		// Keys that were pressed in quick succession come as one message.
		var commands []tea.Cmd
		for _, r := range msg.Runes {
			commands = append(commands, m.press(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{r}}))
		}
		return m, tea.Sequence(commands...)
	}
	return m, nil
}

func (m *model) press(msg tea.KeyMsg) tea.Cmd {
	run := func(do func()) tea.Cmd {
		return func() tea.Msg {
			do()
			return nil
		}
	}
	switch k := &m.keys; {
	case key.Matches(msg, k.stop):
		return run(m.controls.Stop)
	case key.Matches(msg, k.suspend):
		return tea.Suspend
	case key.Matches(msg, k.pause):
		paused := !m.paused
		m.paused = paused
		k.pause.SetHelp("p", map[bool]string{false: "pause", true: "go on"}[paused])
		return run(func() { m.controls.Pause(paused) })
	case key.Matches(msg, k.more, k.fewer) && !m.snapshot.At.IsZero():
		wanted := nextStep(m.concurrency(), key.Matches(msg, k.more))
		m.wanted, m.wantedAt = wanted, time.Now()
		return run(func() { m.controls.SetConcurrency(wanted) })
	case key.Matches(msg, k.failures):
		m.showFailures, m.scroll = !m.showFailures, 0
	case key.Matches(msg, k.back):
		m.showFailures = false
	case key.Matches(msg, k.up):
		m.scroll--
	case key.Matches(msg, k.down):
		m.scroll++
	case key.Matches(msg, k.pageUp):
		m.scroll -= m.height / 2
	case key.Matches(msg, k.pageDown):
		m.scroll += m.height / 2
	}
	return nil
}

func (m *model) concurrency() int {
	if time.Since(m.wantedAt) < time.Second {
		return m.wanted
	}
	return m.snapshot.Job.Settings.Concurrency
}

// nextStep moves along 1, 2, 3, 4, 6, 8, 12, 16 and so on.
func nextStep(from int, up bool) int {
	below := 1
	for power := 1; power <= job.MaxConcurrency; power *= 2 {
		for _, step := range []int{power, power + power/2} {
			switch {
			case up && step > from:
				return min(step, job.MaxConcurrency)
			case !up && step >= from:
				return below
			}
			below = step
		}
	}
	return from
}
