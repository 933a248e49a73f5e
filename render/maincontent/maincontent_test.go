package maincontent_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/sheaf/sheaf/render/dom"
	"github.com/sheaf/sheaf/render/maincontent"
)

func TestKeepsTheContentOfEachTypeOfPage(t *testing.T) {
	for _, c := range []struct {
		name, title, content string
		want, never          []string
	}{{
		name: "article", title: "Harbour reopens",
		content: `<article><h1>Harbour reopens</h1><div class="entry-content">` + harbour +
			`<figure><img src="/quay.jpg" alt="The quay"><figcaption>The quay at noon</figcaption></figure>` + boats + `<p>Why?</p><h2>What next</h2>` + council +
			`</div><div class="share-buttons"><a href="/f">Share on Facebook</a> <a href="/t">Tweet</a></div></article>`,
		want:  []string{"# Harbour reopens", "northern wall", "quay.jpg", "Why?", "## What next", "due before then"},
		never: []string{"Facebook"},
	}, {
		name: "documentation", title: "Retries",
		content: `<h1>Retries</h1><p>A request that fails is tried again, up to the limit that you set in the configuration file:</p>
<pre><code><div>[retry]</div><div><a href="/limit">limit</a> = 3</div><div>}</div></code></pre><p>Each option has a default, which suits most servers.</p>
<table><tr><th>Option</th><th>Default</th><th>Unit</th></tr><tr><td><a href="/limit">limit</a></td><td></td><td>tries</td></tr><tr><td>pause</td><td>2</td><td>s</td></tr></table>
<p>For the other settings, see these pages:</p><ul><li><a href="/a">Timeouts</a></li><li><a href="/b">Proxies</a></li></ul>`,
		want: []string{"[retry]\nlimit = 3\n}", "| Option | Default | Unit |", "|  | tries |", "| pause | 2 | s |", "Timeouts", "Proxies"},
	}, {
		name: "product", title: "Steel kettle",
		content: `<div class="product"><h1 class="product-title">Steel kettle</h1><div class="product-price">$49.00</div>
<div class="product-description"><p>This kettle boils a litre of water in three minutes, and its handle stays cool while it does. The lid comes off for cleaning.</p>
<ul><li>Holds 1.7 litres</li><li>Brushed stainless steel</li></ul></div></div>`,
		want: []string{"# Steel kettle", "$49.00", "handle stays cool", "- Holds 1.7 litres"},
	}, {
		name: "listing", title: "Kettles",
		content: `<h1>Kettles</h1><div class="product-grid">` + repeat(12, `<div class="product-card"><h3 class="card-title"><a href="/k%d">Steel kettle model %d</a></h3>
<p class="card-description">A quick kettle in size %d, with a cool handle.</p><div class="price">$%d9.00</div></div>`) + `</div>`,
		want: []string{"model 1]", "$19.00", "size 7,", "model 12]", "$129.00"},
	}, {
		name: "shop with prose below its grid", title: "Kettles",
		content: `<h1>Kettles</h1><div class="collection facets filter sort"><ul class="product-grid">` + repeat(24, `<li class="grid-item product-card">
<div class="card-name"><a href="/k%d">Kettle %d</a></div><div class="price">$%d9.00</div><button>Add to cart</button></li>`) +
			`</ul></div><div class="collection-description seo rte">` + harbour + boats + council + `</div>`,
		want: []string{"[Kettle 1]", "$19.00", "[Kettle 24]", "$249.00", "northern wall"},
	}, {
		name: "forum", title: "Kettle leaks",
		content: `<h1>Kettle leaks</h1><div class="forum thread topic">` + repeat(5, `<div class="post message"><div class="postprofile user"><a class="username" href="/u%d">member%d</a>
<dl class="user-stats"><dt>Joined</dt><dd>Mar 3, 2019</dd></dl></div><div class="postbody"><div class="content">I had the same trouble with mine, number %d. I think it was the seal,
so I took the lid off and cleaned it, and it has been fine since.</div><div class="post-actions"><a href="/r">Reply</a> <a href="/q">Quote</a></div></div></div>`) + `</div>`,
		want:  []string{"member1", "number 1.", "member5", "number 5."},
		never: []string{"Joined", "Quote"},
	}, {
		name: "Japanese", title: "港が再開",
		content: `<h1>港が再開</h1><div><p>嵐で北側の防波堤の一部が崩れてから三週間、港は月曜日に再開した。技術者によると、修理は予定より早く進んだという。</p>
<p>最初に戻ったのは漁船で、昼までに岸壁は木箱でいっぱいになった。閉鎖の間、南の港で操業していた船も多い。</p></div>`,
		want: []string{"# 港が再開", "防波堤", "木箱"},
	}, {
		name: "Russian", title: "Порт открыт",
		content: `<h1>Порт открыт</h1><div><p>Порт снова открылся в понедельник, через три недели после шторма. Инженеры говорят, что ремонт шёл быстрее плана.</p>
<p>Первыми вернулись рыбаки, и к полудню причал был заставлен ящиками.</p></div>`,
		want: []string{"# Порт открыт", "шторма", "ящиками"},
	}, {
		name: "one line", title: "Closed",
		content: `<h1>Closed</h1><p>Back on Monday.</p>`,
		want:    []string{"# Closed", "Back on Monday."},
	}} {
		t.Run(c.name, func(t *testing.T) {
			check(t, mainContent(t, site(c.title, c.content)), c.want, append(furniture(), c.never...))
		})
	}
}

func TestALongManualKeepsAllItsSections(t *testing.T) {
	section := `<div class="section"><h2>Part %d</h2>` + harbour + `<pre class="screen">run %d;</pre><p>Try %d.</p><div class="table"><table>` +
		strings.Repeat(`<tr><td><a href="/p">package</a></td><td><a href="/v">V:%d</a></td></tr>`, 4) + `</table></div>` + boats + `</div>`
	got := mainContent(t, site("Manual", `<h1>Manual</h1>`+repeat(150, section)))
	for text, want := range map[string]int{"## Part": 150, "northern wall": 150, "```": 300, "Try ": 150, "[package]": 600, "Popular": 0} {
		if n := strings.Count(got, text); n != want {
			t.Errorf("%q stands %d times, not %d", text, n, want)
		}
	}
}

func TestADroppedItemDoesNotRenumberTheRest(t *testing.T) {
	got := mainContent(t, site("Harbour", `<h1>Harbour</h1><ol><li>`+harbour+council+`</li><li></li><li>`+boats+`</li></ol>`))
	check(t, got, []string{"1. The harbour", "3. Fishing"}, nil)
}

func TestAPageThatIsOnlyContentStaysWhole(t *testing.T) {
	for _, page := range []string{
		`Hello`,
		`<h1>Status</h1><p>OK</p>`,
		`<h1>Notes</h1>` + harbour + `<ul><li>one</li><li>two</li></ul>`,
		`<table><tr><th>a</th><th>b</th></tr><tr><td>1</td><td>2</td></tr></table>`,
		`<h1>Index of /files</h1><ul>` + repeat(30, `<li><a href="f%d.zip">f%d.zip</a></li>`) + `</ul>`,
		`<pre>x = 1` + "\n\n" + `y = 2</pre>`,
	} {
		doc := parse(t, page)
		want := write(t, doc)
		maincontent.New().Keep(doc, nil)
		if got := write(t, doc); got != want {
			t.Errorf("%s\ngave\n%s", page, got)
		}
	}
}

func TestAPageWithNoContentIsLeftAlone(t *testing.T) {
	for _, page := range []string{
		``, `<div id="app"></div><img src="a.png">`, `<frameset><frame src="a"></frameset>`,
		`<nav><ul><li><a href="/">Home</a></li><li><a href="/in">Sign in</a></li></ul></nav><footer>All rights reserved</footer>`,
	} {
		doc := parse(t, page)
		before := write(t, doc)
		if maincontent.New().Keep(doc, []string{`{"@type":"WebSite","description":"A site about harbours and boats"}`}) || write(t, doc) != before {
			t.Errorf("%q: found content, or changed the page", page)
		}
	}
}

func TestTextAroundADroppedBlockDoesNotRunTogether(t *testing.T) {
	text := strings.NewReplacer("<p>", "", ".</p>", "")
	got := mainContent(t, site("Harbour", `<h1>Harbour</h1><div class="entry-content">`+text.Replace(harbour)+
		`<nav class="share social"><a href="/f">Share on Facebook</a></nav>`+text.Replace(boats)+`</div>`))
	check(t, got, []string{"planned\n\nFishing"}, []string{"Facebook"})
}

func TestADeepTreeNeedsNoRecursion(t *testing.T) {
	doc := parse(t, harbour)
	n := dom.Body(doc)
	for range 50_000 {
		n.AppendChild(&html.Node{Type: html.ElementNode, DataAtom: atom.Div, Data: "div"})
		n = n.LastChild
	}
	n.AppendChild(&html.Node{Type: html.TextNode, Data: "The last word."})
	if !maincontent.New().Keep(doc, nil) {
		t.Error("found no main content")
	}
}

// Whatever the markup, the result is some of the page's words in their order, and earlier pages do not affect it.
func TestPruningOnlyRemoves(t *testing.T) {
	pieces := strings.Fields(`<p> </p> <div> </div> <h1> <h2> </h2> <ul><li> <li> </ul> <table><tr><td> <td> <tr> </table> <pre> </pre>
<nav> </nav> <b> </b> <code> <br> <hr> <img> <select><option> </select> <figure> WORD WORD WORD WORD WORD WORD`)
	words := func(doc *html.Node) (all []string) {
		for n := range doc.Descendants() {
			if n.Type == html.TextNode {
				all = append(all, strings.Fields(n.Data)...)
			}
		}
		return all
	}
	reused := maincontent.New()
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var page strings.Builder
		for i := range random.IntN(80) {
			page.WriteString(strings.Replace(pieces[random.IntN(len(pieces))], "WORD", fmt.Sprintf("the word%d: ", i), 1))
		}
		doc, again := parse(t, page.String()), parse(t, page.String())
		all := words(doc)
		found := reused.Keep(doc, nil)
		kept := words(doc)
		if found && len(kept) == 0 || !found && len(kept) != len(all) {
			t.Fatalf("%s: found %v, and kept %d of %d words", &page, found, len(kept), len(all))
		}
		for _, word := range all {
			if len(kept) > 0 && kept[0] == word {
				kept = kept[1:]
			}
		}
		if maincontent.New().Keep(again, nil); len(kept) > 0 || write(t, doc) != write(t, again) {
			t.Fatalf("%s: gave %q, and a new Finder %q", &page, write(t, doc), write(t, again))
		}
	}
}

func BenchmarkKeep(b *testing.B) {
	for _, sections := range []int{10, 1000, 100_000} {
		b.Run(fmt.Sprint(sections), func(b *testing.B) {
			page, finder := site("Harbour", repeat(sections, `<section class="part"><h2>Part %d</h2>`+harbour+`</section>`)), maincontent.New()
			b.SetBytes(int64(len(page)))
			for b.Loop() {
				b.StopTimer()
				doc := parse(b, page)
				b.StartTimer()
				finder.Keep(doc, nil)
			}
		})
	}
}
