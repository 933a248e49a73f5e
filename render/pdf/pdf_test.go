package pdf

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"
)

const picture = "q 500 0 0 700 50 50 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"

func TestGivesTextAndProperties(t *testing.T) {
	doc, err := Convert(t.Context(), sample{title: `Harbour\n report`, pages: []string{show("B", 20, 72, 72, "News") + column(72, 100, "A *new* wall.")}}.bytes())
	if err != nil {
		t.Fatal(err)
	}
	if got := strings.TrimSpace(string(doc.Text)); got != "News\n\nA *new* wall." || doc.Title != "Harbour report" || doc.Author != "Zoë" || doc.Warnings != nil {
		t.Errorf("got text %q, title %q, author %q, warnings %q", got, doc.Title, doc.Author, doc.Warnings)
	}
}

func TestAnOwnerPasswordDoesNotLock(t *testing.T) {
	doc, err := Convert(t.Context(), sample{encrypted: true, pages: []string{column(72, 100, "Open to all.")}}.bytes())
	if err != nil || !bytes.Contains(doc.Text, []byte("Open to all.")) {
		t.Errorf("got %q, %v", doc.Text, err)
	}
}

func TestSaysWhyThereIsNoText(t *testing.T) {
	text := []string{column(72, 100, "Secret.")}
	for name, c := range map[string]struct {
		body []byte
		want error
	}{
		"scanned":   {sample{pages: []string{picture}}.bytes(), ErrNoText},
		"locked":    {sample{encrypted: true, userPassword: "key", pages: text}.bytes(), ErrLocked},
		"cut short": {sample{pages: text}.bytes()[:200], ErrDamaged},
		"no pages":  {sample{}.bytes(), ErrDamaged},
		"empty":     {nil, ErrDamaged},
	} {
		if _, err := Convert(t.Context(), c.body); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestWarnsOfScannedAndBrokenPagesButNotBlankOnes(t *testing.T) {
	body := sample{pages: []string{column(72, 100, "Typed."), picture, "", picture}}.bytes()
	doc, err := Convert(t.Context(), bytes.Replace(body, []byte("/Count 4"), []byte("/Count 5"), 1))
	want := []string{"the PDF has only pictures, perhaps scans, on pages 2, 4", "the PDF is damaged: page 5 could not be read"}
	if err != nil || !slices.Equal(doc.Warnings, want) {
		t.Errorf("got %q, %v", doc.Warnings, err)
	}
}

// A form that is drawn 3,000 times and has 100,000 operators keeps PDFium busy for minutes.
var slow = sample{form: strings.Repeat("q Q ", 50_000), pages: []string{strings.Repeat("/X Do ", 3000)}}.bytes()

func TestLimitsRefuseAFileAndSpareTheNext(t *testing.T) {
	two := sample{pages: []string{column(72, 100, "One."), column(72, 100, "Two.")}}.bytes()
	for reason, c := range map[string]struct {
		body  []byte
		limit limits
	}{
		"pages":      {two, limits{time.Minute, 1, 100, 9, 9}},
		"characters": {two, limits{time.Minute, 2, 5, 9, 9}},
		"words":      {two, limits{time.Minute, 2, 100, 1, 9}},
		"cells":      {two, limits{time.Minute, 2, 100, 9, 1}},
		"took":       {slow, limits{100 * time.Millisecond, 2, 100, 9, 9}},
	} {
		if _, err := convert(t.Context(), c.body, c.limit); !errors.Is(err, ErrTooLarge) || !strings.Contains(err.Error(), reason) {
			t.Errorf("%s: got %v", reason, err)
		}
		if _, err := Convert(t.Context(), two); err != nil {
			t.Errorf("after too many %s: %v", reason, err)
		}
	}
}

func TestAConversionEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer time.AfterFunc(100*time.Millisecond, cancel).Stop()
	if _, err := Convert(ctx, slow); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestConcurrentFilesKeepTheirOwnText(t *testing.T) {
	var group sync.WaitGroup
	for i := range 12 {
		group.Go(func() {
			want := fmt.Sprint("File number ", i)
			doc, err := Convert(t.Context(), sample{pages: []string{column(72, 100, want)}}.bytes())
			if got := strings.TrimSpace(string(doc.Text)); err != nil || got != want {
				t.Errorf("got %q, %v; want %q", got, err, want)
			}
		})
	}
	group.Wait()
}

// However words are scattered, each comes out once.
func TestLayoutLosesNoWord(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 40 {
		var page string
		var words []string
		for y := range 40 {
			font, size := string("RRRBM"[random.IntN(5)]), []int{10, 10, 10, 10, 6, 14}[random.IntN(6)]
			for x := range 4 {
				if random.IntN(2) == 0 {
					words = append(words, fmt.Sprintf("w%dx%dw", y, x))
					page += show(font, size, 40+130*x, 40+15*y, []string{"", "", "", `\225 `, "1. ", "- "}[random.IntN(6)]+words[len(words)-1])
				}
			}
		}
		got := markdownOf(t, page)
		for _, word := range words {
			if strings.Count(got, word) != 1 || !utf8.ValidString(got) {
				t.Fatalf("%s does not stand once in\n%s", word, got)
			}
		}
	}
}

// Each five bytes place one word: where it starts, how far down, its size and font, and what goes with it.
func FuzzLayoutKeepsEachWord(f *testing.F) {
	f.Add([]byte("\x10\x10\x0a\x00\x01\x60\x10\x0a\x00\x00\xa0\x10\x0a\x00\x00\x10\x13\x0a\x00\x02\x60\x13\x0a\x02\x03\xa0\x13\x14\x01\x04"))
	f.Fuzz(func(t *testing.T, plan []byte) {
		var lines []line
		var words []string
		for p := range slices.Chunk(plan[:min(len(plan)/5, 200)*5], 5) {
			words = append(words, fmt.Sprintf("w%dw", len(words)))
			l := line{baseline: 4 * float32(p[1]), size: float32(p[2]%32) + 1, font: font(p[3] % 4), turns: int(p[3] / 250)}
			text := fmt.Sprintf([]string{"%s", "• %s", "1. %s", "%s-", "%s.", "港%s", "א %s", "- %s", "| %s *", "%s/"}[p[4]%10], words[len(words)-1])
			left := 3 * float32(p[0])
			for part := range strings.FieldsSeq(text) {
				width := float32(len(part)+int(p[4]/10)) * l.size / 2
				l.add(word{part, left, left + width})
				left += width + l.size/3
			}
			lines = appendLine(lines, l)
		}
		asMarkdown, asText, err := write([][]line{lines})
		for _, word := range words {
			if err != nil || bytes.Count(asMarkdown, []byte(word)) != 1 || bytes.Count(asText, []byte(word)) != 1 || !utf8.Valid(asMarkdown) {
				t.Fatalf("%s does not stand once (%v) in\n%s", word, err, asMarkdown)
			}
		}
	})
}

func BenchmarkConvert(b *testing.B) {
	page := column(72, 72, slices.Repeat([]string{"The harbour reopened on Monday, three weeks after a storm tore away its wall"}, 50)...)
	for _, pages := range []int{1, 100} {
		body := sample{pages: slices.Repeat([]string{page}, pages)}.bytes()
		b.Run(fmt.Sprint(pages), func(b *testing.B) {
			for b.Loop() {
				if _, err := Convert(b.Context(), body); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
