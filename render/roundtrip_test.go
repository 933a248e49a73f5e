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

func awkward(random *rand.Rand, open string, depth int) (out string) {
	for range random.IntN(4) + 1 {
		tag := awkwardMarks[random.IntN(len(awkwardMarks))]
		name, _, _ := strings.Cut(tag, " ")
		// Markdown has no marks inside code, and HTML no link inside a link.
		if depth == 0 || random.IntN(3) > 0 || strings.Contains(open, "code") || name == "a" && strings.Contains(open, "href") {
			out += awkwardWords[random.IntN(len(awkwardWords))]
		} else {
			out += "<" + tag + ">" + awkward(random, open+tag, depth-1) + "</" + name + ">"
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

func TestMarkdownReadsBackAsThePage(t *testing.T) {
	reader := goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough, extension.TaskList),
		goldmark.WithRendererOptions(goldhtml.WithUnsafe()))
	r, plan := New(), compile(t, formats(job.Markdown))
	for seed := range uint64(5000) {
		random := rand.New(rand.NewPCG(seed, 2))
		page := fmt.Sprintf(awkwardHosts[random.IntN(len(awkwardHosts))], awkward(random, "", 3))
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
		if meaning(t, page) != meaning(t, back.String()) {
			t.Errorf("page %q\nmarkdown %q\nreads as %q", page, out.Content.Markdown, back.String())
		}
	}
}
