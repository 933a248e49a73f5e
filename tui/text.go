package tui

import (
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"

	"github.com/charmbracelet/bubbles/help"
	"github.com/charmbracelet/bubbles/progress"
	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"
	"github.com/dustin/go-humanize"
)

// styles use the terminal's own palette, and of that only the colours that read on light and dark backgrounds alike.
type styles struct {
	strong, faint, good, bad, notable, accent lipgloss.Style
	bar                                       progress.Model
	help                                      help.Model
}

func newStyles(screen io.Writer) styles {
	renderer := lipgloss.NewRenderer(screen) // honours NO_COLOR
	plain := renderer.NewStyle()
	colour := func(number string) lipgloss.Style { return plain.Foreground(lipgloss.Color(number)) }
	s := styles{strong: plain.Bold(true), faint: plain.Faint(true), good: colour("2"), bad: colour("1"), notable: colour("5"), accent: colour("6"), help: help.New()}
	s.bar = progress.New(progress.WithSolidFill("6"), progress.WithoutPercentage(), progress.WithColorProfile(renderer.ColorProfile()))
	s.bar.EmptyColor = "8"
	s.help.ShortSeparator = "   "
	s.help.Styles = help.Styles{ShortKey: s.strong, ShortDesc: s.faint, ShortSeparator: plain, Ellipsis: s.faint}
	return s
}

// Printable keeps text from pages and lists from sending commands to a terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\t':
			return ' '
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// Roughly gives a duration in its two largest units.
func Roughly(d time.Duration) string {
	switch d = max(d, 0); {
	case d < 9950*time.Millisecond:
		return fmt.Sprintf("%.1fs", d.Seconds())
	case d < time.Minute:
		return fmt.Sprintf("%.0fs", d.Seconds())
	case d < time.Hour:
		return fmt.Sprintf("%dm%02ds", d/time.Minute, d%time.Minute/time.Second)
	}
	return fmt.Sprintf("%dh%02dm", d/time.Hour, d%time.Hour/time.Minute)
}

// Left gives a time left, which is never known to better than a second.
func Left(d time.Duration) string {
	return strings.Replace(Roughly(max(d, time.Second).Round(time.Second)), ".0", "", 1) + " left"
}

// Rate gives a number a second, with a decimal while that matters.
func Rate(perSecond float64) string {
	if perSecond < 9.95 {
		return fmt.Sprintf("%.1f", perSecond)
	}
	return humanize.Comma(int64(perSecond + 0.5))
}

// fit cuts or pads styled text to a width.
func fit(text string, width int) string {
	text = ansi.Truncate(text, max(width, 0), "…")
	return text + strings.Repeat(" ", max(0, width-ansi.StringWidth(text)))
}

// spread puts right at the right edge, if there is room for it.
func spread(left, right string, width int) string {
	if room := width - ansi.StringWidth(right); room > ansi.StringWidth(left) {
		return fit(left, room) + right
	}
	return left
}

// flow joins parts, and starts a new line where the next would not fit.
func flow(parts []string, width int) (lines []string) {
	for _, part := range parts {
		if n := len(lines) - 1; n >= 0 && ansi.StringWidth(lines[n]+part)+3 <= width {
			lines[n] += "   " + part
		} else {
			lines = append(lines, part)
		}
	}
	return lines
}

// shortURL drops the scheme, and if need be the middle, as the two ends tell URLs apart.
func shortURL(url string, width int) string {
	if _, rest, found := strings.Cut(url, "://"); found {
		url = rest
	}
	url = Printable(url)
	if over := ansi.StringWidth(url) - width; over > 0 && width > 8 {
		return ansi.Truncate(url, width/2, "") + ansi.TruncateLeft(url, width/2+over+1, "…")
	}
	return url
}
