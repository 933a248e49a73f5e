package maincontent_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/sheaf/sheaf/render/link"
	"github.com/sheaf/sheaf/render/maincontent"
	"github.com/sheaf/sheaf/render/markdown"
)

const (
	harbour = `<p>The harbour reopened on Monday, three weeks after a storm tore away part of its northern wall. Engineers said that the repairs had gone faster than planned.</p>`
	boats   = `<p>Fishing boats were the first to return, and by noon the quay was crowded with crates. Several crews had spent the closure working from ports further south, at some cost.</p>`
	council = `<p>The council will meet next month to decide whether the wall should be raised. A report on the damage, and on what it would take to prevent more, is due before then.</p>`
)

// site wraps content in the furniture of a usual site.
func site(title, content string) string {
	return `<html><head><title>` + title + ` | Example</title></head><body>
<div class="cookie-banner"><p>We use cookies to improve your experience. By continuing you accept our cookie policy.</p><button>Accept all</button></div>
<header class="site-header"><a href="/"><img src="/logo.png" alt="Logo"></a><nav><ul><li><a href="/">Home</a></li><li><a href="/about">About us</a></li>
<li><a href="/contact">Contact</a></li><li><a href="/login">Sign in</a></li></ul></nav></header>
<main>` + content + `</main>
<aside class="sidebar"><h3>Popular posts</h3><ul><li><a href="/1">Ten things to see</a></li><li><a href="/2">Where to eat</a></li></ul><img src="/advert.png" alt="Advert"></aside>
<footer class="site-footer"><p>Copyright 2026 Example Ltd. All rights reserved.</p><a href="/privacy">Privacy policy</a></footer></body></html>`
}

func furniture() []string {
	return []string{"cookies", "logo.png", "About us", "Popular posts", "Where to eat", "advert.png", "All rights reserved"}
}

// repeat fills format with each number from 1 to n.
func repeat(n int, format string) string {
	var out strings.Builder
	for i := 1; i <= n; i++ {
		out.WriteString(strings.ReplaceAll(format, "%d", fmt.Sprint(i)))
	}
	return out.String()
}

func parse(t testing.TB, page string) *html.Node {
	t.Helper()
	doc, err := html.Parse(strings.NewReader(page))
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func write(t testing.TB, doc *html.Node) string {
	t.Helper()
	out, err := markdown.New().Append(nil, doc, markdown.Markdown, link.New("", ""))
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

// mainContent returns the Markdown of a page's main content.
func mainContent(t *testing.T, page string, jsonLD ...string) string {
	t.Helper()
	doc := parse(t, page)
	if !maincontent.New().Keep(doc, jsonLD) {
		t.Fatal("found no main content")
	}
	return write(t, doc)
}

func check(t *testing.T, got string, want, never []string) {
	t.Helper()
	for _, text := range want {
		if !strings.Contains(got, text) {
			t.Errorf("lost %q", text)
		}
	}
	for _, text := range never {
		if strings.Contains(got, text) {
			t.Errorf("kept %q", text)
		}
	}
	if t.Failed() {
		t.Log("\n" + got)
	}
}
