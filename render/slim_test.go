package render

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/batch/job"
)

// A slimCheck renders a page with and without the step before the parse.
type slimCheck struct {
	slim, whole *Renderer
	plans       []*Plan
}

func newSlimCheck(tb testing.TB, shapes ...job.Shape) *slimCheck {
	c := &slimCheck{slim: New(), whole: New()}
	shapes = append(shapes, formats(job.Markdown, job.Text, job.Links), formats(job.Markdown, job.Metadata))
	for _, selectors := range []string{"div > .x, span a, path", "li + li, p:first-child, i:not(.x ~ b)", "[hidden], meta, td:has(em), #c"} {
		shapes = append(shapes, job.Shape{Formats: []job.Format{job.Markdown}, Exclude: []string{selectors}}, job.Shape{
			Formats: []job.Format{job.Markdown, job.Links}, Include: []string{selectors},
			Extract: job.Fields{{Name: "text", Selector: selectors, List: true}, {Name: "class", Selector: selectors, Attribute: "class", List: true}},
		})
	}
	for _, shape := range shapes {
		c.plans = append(c.plans, compile(tb, shape))
	}
	return c
}

func isFlattened(out Output) bool {
	return slices.ContainsFunc(out.Warnings, func(warning string) bool { return strings.Contains(warning, "deeply nested") })
}

// difference is "" if the step changed no part.
func (c *slimCheck) difference(page Page) string {
	for _, plan := range c.plans {
		unslimmed := *plan
		unslimmed.needs = nil
		got, failure := c.slim.Render(page, plan)
		want, wholeFailure := c.whole.Render(page, &unslimmed)
		if failure != nil && failure.Code != job.CodeChallenge || (failure == nil) != (wholeFailure == nil) {
			return fmt.Sprintf("failures %v and %v", failure, wholeFailure)
		}
		if isFlattened(want) && !isFlattened(got) {
			continue // only the whole page was too deep for the parser
		}
		for i, part := range got.Content.Parts() {
			a, b := *part.Bytes, *want.Content.Parts()[i].Bytes
			if bytes.Equal(a, b) {
				continue
			}
			at := 0
			for at < min(len(a), len(b)) && a[at] == b[at] {
				at++
			}
			at = max(at-40, 0)
			return fmt.Sprintf("%s\n got %.120q\nwant %.120q", part.Format, a[at:], b[at:])
		}
	}
	return ""
}

func TestSlimmingChangesNoSavedPage(t *testing.T) {
	c := newSlimCheck(t, job.Shape{Formats: []job.Format{job.Markdown}, MainContent: true})
	for page := range corpus(t) {
		if difference := c.difference(page); difference != "" {
			t.Errorf("%s: %s", page.URL, difference)
		}
	}
}

var (
	soupTags = strings.Fields(`div div div div span span span a a p li ul ol b i em s code pre h1 h2 section blockquote button
		table tr td th tbody caption colgroup select option form template dl dd sup q label picture video x-y object font
		svg math mi foreignObject title noscript textarea script style iframe body head html rt ruby nobr DIV frameset`)
	soupAttributes = []string{
		"", "", "", "", "", "", ` class="x"`, ` href=/u`, ` href="#f" title=T`, ` class="line-through"`, ` class=lineno`, " hidden",
		` class=a class=block`, ` class=line`,
		` itemprop=author`, ` style="white-space:pre"`, ` class="language-go"`, ` colspan=2`, ` title="<p>"`, "/", ` shadowrootmode=open`, ` CLASS='bl&#111;ck'`,
	}
	soupScraps = []string{
		" ", " ", " ", "\n  ", "\n", "a", "Bc", " d ", "e\nf", "1", "#", "*", "&am", "p;", "<", "\r", "\x00", "<br>", "<hr>", "</p>", "<!-- c -->",
		"<!--", "-->", "<!doctype html>", "<![CDATA[>]]>", `<img src=i alt=I>`, `<img src="data:," srcset="s 1x">`, "<source srcset=t>",
		`<img src="data:," width=1 height=1 alt=J>`, "<input>", "<input type=hidden>", "<svg><path/></svg>", "<script>x</script>", "<meta name=author content=A>", "<link>",
		"<noscript><img src=n></noscript>", "<base href=/b/>",
	}
)

// soup writes markup that is mostly well nested, since that is where slimming does most, and broken here and there.
func soup(out *strings.Builder, pick func(int) int, depth int) {
	for range pick(4) + 1 {
		if depth == 0 || pick(3) == 0 {
			out.WriteString(soupScraps[pick(len(soupScraps))])
			continue
		}
		tag := soupTags[pick(pick(len(soupTags))+1)]
		fault := pick(16)
		if fault != 0 {
			out.WriteString("<" + tag + soupAttributes[pick(len(soupAttributes))] + ">")
		}
		if pick(6) > 0 {
			soup(out, pick, pick(depth))
		}
		if fault != 1 {
			out.WriteString("</" + tag + ">")
		}
	}
}

func soupOf(seed uint64) string {
	var page strings.Builder
	soup(&page, rand.New(rand.NewPCG(seed, 1)).IntN, 9)
	return page.String()
}

func TestSlimmingChangesNoTagSoup(t *testing.T) {
	c := newSlimCheck(t)
	for seed := range uint64(2000) {
		if difference := c.difference(htmlPage(soupOf(seed))); difference != "" {
			t.Fatalf("%q: %s", soupOf(seed), difference)
		}
	}
}

func FuzzSlimmingChangesNothing(f *testing.F) {
	for seed := range uint64(40) {
		f.Add(soupOf(seed))
	}
	f.Add(`<script><!--<script></script>x--></script>a<svg><title>t</title><style><![CDATA[</svg>]]></style></svg>b`)
	c := newSlimCheck(f)
	f.Fuzz(func(t *testing.T, page string) {
		if difference := c.difference(htmlPage(page)); difference != "" {
			t.Fatalf("%q: %s", page, difference)
		}
	})
}
