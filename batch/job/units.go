package job

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// Credits is an amount of budget, in millionths of a credit. JSON and text give it in credits.
type Credits int64

// Credit is the default price of a plain fetch.
const Credit Credits = 1_000_000

func (c Credits) String() string { return strconv.FormatFloat(float64(c)/float64(Credit), 'f', -1, 64) }

// MarshalJSON gives a number of credits.
func (c Credits) MarshalJSON() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalJSON reads a number of credits.
func (c *Credits) UnmarshalJSON(data []byte) (err error) {
	*c, err = parseCredits(string(data))
	return err
}

func parseCredits(text string) (Credits, error) {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || !(n >= 0 && n <= 1e12) {
		return 0, errors.New("want a number of credits, such as 500")
	}
	return Credits(math.Round(n * float64(Credit))), nil
}

// A Duration is a length of time. JSON gives it in milliseconds.
type Duration time.Duration

// Forever is a Duration with no end.
const Forever Duration = -1

func (d Duration) String() string {
	if d == Forever {
		return "forever"
	}
	text := time.Duration(d).String()
	for _, idle := range []string{"m0s", "h0m"} {
		if strings.HasSuffix(text, idle) {
			text = text[:len(text)-2]
		}
	}
	return text
}

// MarshalJSON gives a number of milliseconds, or "forever".
func (d Duration) MarshalJSON() ([]byte, error) {
	if d == Forever {
		return []byte(`"forever"`), nil
	}
	return strconv.AppendInt(nil, time.Duration(d).Milliseconds(), 10), nil
}

// UnmarshalJSON reads what MarshalJSON gives.
func (d *Duration) UnmarshalJSON(data []byte) (err error) {
	if string(data) == `"forever"` {
		*d = Forever
		return nil
	}
	*d, err = ParseDuration(string(data) + "ms")
	return err
}

// ParseDuration reads a length of time with its unit, from ms to d.
func ParseDuration(text string) (Duration, error) {
	text, scale := strings.ToLower(text), time.Duration(1)
	if days, ok := strings.CutSuffix(text, "d"); ok && !strings.ContainsAny(days, "hms") {
		text, scale = days+"h", 24
	}
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 || d > math.MaxInt64/scale {
		return 0, errors.New("want a length of time with its unit, such as 500ms, 30s, 10m, 72h or 7d")
	}
	return Duration(d * scale), nil
}

// A Size is a number of bytes.
type Size int64

func (s Size) String() string { return strings.ReplaceAll(humanize.Bytes(uint64(s)), " ", "") }

func parseSize(text string) (Size, error) {
	// The library would read the decimal comma of "1,5MB" as a thousands separator.
	n, err := humanize.ParseBytes(text)
	if err != nil || n > math.MaxInt64 || strings.Contains(text, ",") {
		return 0, errors.New("want a size, such as 500kB, 32MB or 2GiB")
	}
	return Size(n), nil
}
