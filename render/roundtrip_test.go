package render

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldhtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"

	"github.com/sheaf/sheaf/batch/job"
)

var (
	awkwardWords = append(strings.Fields("a b é 字 1 1. 2) * ** _ __ ` `` ~ ~~ [ ] ( ) ! \\ # - + = | : . \" € &lt; &gt; &amp; amp; --- x@y.z"), " ", " ", " ", " ", "<br>")
	awkwardMarks = []string{"b", "i", "del", "code", `a href="/u"`, "sup"}
	awkwardHosts = []string{"<p>%s", "<h2>%s</h2>", "<ul><li>%s<li>z</ul>", "<blockquote>%s</blockquote>", "<table><tr><th>y<th>z<tr><td>%s<td>z</table>"}
)

func awkward(pick func(int) int, open string, depth int) (out string) {
	for range pick(4) + 1 {
		tag := awkwardMarks[pick(len(awkwardMarks))]
		name, _, _ := strings.Cut(tag, " ")
		// Markdown has no marks inside code, and HTML no link inside a link.
		if depth == 0 || pick(3) > 0 || strings.Contains(open, "code") || name == "a" && strings.Contains(open, "href") {
			out += awkwardWords[pick(len(awkwardWords))]
		} else {
			out += "<" + tag + ">" + awkward(pick, open+tag, depth-1) + "</" + name + ">"
		}
	}
	return out
}

// meaning lists each character of a page with the elements that it is in.
func meaning(t *testing.T, page string) string {
	doc, err := html.Parse(strings.NewReader(page))
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	for n := range doc.Descendants() {
		if n.Type != html.TextNode {
			continue
		}
		in := map[string]bool{}
		for parent := range n.Ancestors() {
			in[strings.NewReplacer("strong", "b", "em", "i").Replace(parent.Data)] = true
		}
		for _, name := range []string{"p", "thead", "tbody"} {
			delete(in, name)
		}
		in["b"] = in["b"] && !in["h2"]
		in["a"] = in["a"] && !strings.Contains(page, "<br") // only a link's first block is linked
		for _, c := range n.Data {
			if !unicode.IsSpace(c) {
				fmt.Fprintf(&out, "%c%v\n", c, in)
			}
		}
	}
	return out.String()
}

// readBack checks that a CommonMark reader finds each character of a page in the same elements.
func readBack(tb testing.TB) func(t *testing.T, pick func(int) int, before string) {
	reader := goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough, extension.TaskList),
		goldmark.WithRendererOptions(goldhtml.WithUnsafe()))
	r, plan := New(), compile(tb, formats(job.Markdown))
	return func(t *testing.T, pick func(int) int, before string) {
		page := fmt.Sprintf(awkwardHosts[pick(len(awkwardHosts))], before+awkward(pick, "", 3))
		out, failure := r.Render(htmlPage(page), plan)
		if failure != nil {
			t.Fatal(page, failure)
		}
		var back bytes.Buffer
		if err := reader.Convert(out.Content.Markdown, &back); err != nil {
			t.Fatal(err)
		}
		if strings.Contains(page, "<br") {
			back.WriteString("<br>")
		}
		page, read := strings.Replace(page, before, "", 1), strings.Replace(back.String(), before, "", 1)
		if meaning(t, page) != meaning(t, read) {
			t.Errorf("page %q\nmarkdown ends %q\nreads as %.2000q", page, out.Content.Markdown[max(len(out.Content.Markdown)-2000, 0):], read)
		}
	}
}

func TestMarkdownReadsBackAsThePage(t *testing.T) {
	check := readBack(t)
	for seed := range uint64(5000) {
		check(t, rand.New(rand.NewPCG(seed, 2)).IntN, "")
	}
	// A line with this many is escaped in another way.
	for seed := range uint64(10) {
		check(t, rand.New(rand.NewPCG(seed, 3)).IntN, "a"+strings.Repeat("|", 66_000))
	}
}

func FuzzMarkdownReadsBackAsThePage(f *testing.F) {
	f.Add([]byte("\x01\x03\x01\x00\x02\x05\x01\x07"))
	check := readBack(f)
	f.Fuzz(func(t *testing.T, choices []byte) {
		check(t, func(n int) (choice int) {
			if len(choices) == 0 {
				return 1 % n
			}
			choice, choices = int(choices[0])%n, choices[1:]
			return choice
		}, "")
	})
}
