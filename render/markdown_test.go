package render

import (
	"strings"
	"testing"

	"github.com/sheaf/sheaf/batch/job"
)

type conversion struct{ name, html, want string }

func checkConversions(t *testing.T, format job.Format, cases []conversion) {
	t.Helper()
	for _, c := range cases {
		content := mustRender(t, htmlPage(c.html), formats(format)).Content
		got := content.Markdown
		if format == job.Text {
			got = content.Text
		}
		check(t, c.name, got, strings.NewReplacer("SITE", "https://site.test", "´", "`").Replace(c.want))
	}
}

func TestMarkdownBlocks(t *testing.T) {
	checkConversions(t, job.Markdown, []conversion{
		{"empty page", "", ""},
		{"paragraphs", "<title>T</title><h2> Ferry\n times </h2><div><p>One</p>two<br>three<br><br>four</div><hr>end",
			"## Ferry times\n\nOne\n\ntwo  \nthree\n\nfour\n\n---\n\nend"},
		{"heading stays one line", "<h1><b>Big</b><br>sale<div>now</div></h1>", "# Big sale now"},
		{"unclosed heading", "<h1>Title<p>Body</p><ul><li>x</ul>", "# Title\n\nBody\n\n- x"},
		{"permalink", `<h2>Usage<a href="#usage">¶</a></h2>`, "## Usage"},
		{"nested lists", "<ul><li>a<ol><li>b<li><p>c</ol><li><li><div>d</div></ul>after", "- a\n  1. b\n  2. c\n- d\n\nafter"},
		{"list straight in a list", "<ul><li>a</li><ul><li>b</li></ul><li>c</li></ul>", "- a\n  - b\n- c"},
		{"numbering", "<ol start=9><li>a<li><p>b<p>c<li value=20>d</ol>", "9. a\n10. b\n\n    c\n\n20. d"},
		{"countdown", "<ol reversed><li>a<li>b</ol>", "2. a\n1. b"},
		{"tasks", "<ul><li><input type=checkbox disabled checked> a<li><input type=checkbox disabled>b</ul>", "- [x] a\n- [ ] b"},
		{"quotes", "<blockquote><p>a</p><blockquote>b</blockquote><pre>c\n\nd</pre></blockquote>", "> a\n>\n> > b\n>\n> ´´´\n> c\n>\n> d\n> ´´´"},
		{"tabs and accordions", `<div hidden>Tab two</div><details><summary>Q</summary>A</details>`, "Tab two\n\nQ\n\nA"},
		{"inert template", `<template>no</template><x-y><template shadowrootmode=open>yes</template></x-y>`, "yes"},
		{"kept line ends", "<div style='white-space: pre-wrap'>a\nb\n\nc</div>", "a  \nb\n\nc"},
		{"controls", "a\x1b[31m&shy;b&nbsp;c&#8203;", "a[31mb c"},
	})
}

func TestMarkdownCode(t *testing.T) {
	checkConversions(t, job.Markdown, []conversion{
		{"language", "<pre><code class='hljs language-c++'>\na &amp;&amp; *b\n  c\n</code></pre>", "´´´c++\na && *b\n  c\n´´´"},
		{"language around", `<div class="highlight-python"><div><pre><span class=linenos>1</span>x<button>Copy</button></pre></div></div><pre>y</pre>`,
			"´´´python\nx\n´´´\n\n´´´\ny\n´´´"},
		{"an element a line", `<pre><span class=line>a</span><span class=line></span><span class=line>b</span><div>c</div></pre>`, "´´´\na\n\nb\nc\n´´´"},
		{"lines with their ends", "<pre><span class=line>a</span>\n<span class=line></span>\n<span class=line>b</span></pre>", "´´´\na\n\nb\n´´´"},
		{"fence inside", "<pre>```\nx\n```</pre>", "´´´´\n´´´\nx\n´´´\n´´´´"},
		{"spans", "use <code>a_*b</code>, <kbd>x`y</kbd>", "use ´a_*b´, ´´ x´y ´´"},
		{"link in code", `<code>Vec&lt;<a href=/t>T</a>></code>`, "´Vec<´[´T´](SITE/t)´>´"},
		{"TeX", `<math><semantics><mi>x</mi><annotation encoding="application/x-tex">x_1</annotation></semantics></math><span class=katex-html>x1</span>`, "$x_1$"},
		{"MathML", "<math><mfrac><mn>1</mn><mrow><mi>n</mi><mo>+</mo><mn>2</mn></mrow></mfrac></math>", "1/(n+2)"},
	})
}

func TestMarkdownKeepsValuesApart(t *testing.T) {
	checkConversions(t, job.Markdown, []conversion{
		{"powers", "5 m<sup>3</sup> of CO<sub>2</sub> Acme<sup>®</sup>", "5 m<sup>3</sup> of CO<sub>2</sub> Acme®"},
		{"old prices", `<s>$9</s><span>$7</span> <span style="text-decoration: line-through">8</span>`, "~~$9~~ $7 ~~8~~"},
		{"cents", "<span>$</span><span>19</span><span>99</span>", "$19 99"},
		{"labels", "<span>Colour</span><span>Red</span><button>buy</button><button>save</button>", "Colour Red buy save"},
		{"one word in pieces", "<span>O</span><span>K</span> <b>D</b>rop <span>mid</span><span>dle</span>", "OK **D**rop middle"},
		{"choices", "<select><option>S<option><optgroup><option>M</select>", "S, M"},
		{"icon names", `<i class="material-icons">home</i>Start`, "Start"},
		{"spaces leave marks", "a<b> b </b>c<i> </i>d", "a **b** c d"},
		{"marks that cannot flank", "<b>Note:</b>x", "<strong>Note:</strong>x"},
		{"marks over blocks", "<b><p>a<p>b", "**a**\n\n**b**"},
		{"few escapes", "<p>snake_case 2 * 3 [1] AT&T a < b ~5 #tag C:\\dir", "snake_case 2 * 3 [1] AT&T a < b ~5 #tag C:\\dir"},
		{"needed escapes", "<p>1. *a* &lt;b> [c](d) &amp;lt;<p># e", "1\\. \\*a\\* \\<b> [c\\](d) \\&lt;\n\n\\# e"},
	})
}

func TestMarkdownLinksAndImages(t *testing.T) {
	checkConversions(t, job.Markdown, []conversion{
		{"relative", `<a href="../a b?x=1+2;y&amp;z#f">A</a>`, "[A](SITE/a%20b?x=1+2;y&z#f)"},
		{"base", `<base href="//cdn.test/x/"><a href="5%.html">A</a>`, "[A](https://cdn.test/x/5%.html)"},
		{"parentheses", `<a href="/a_(b)">A</a><a href="/c)">B</a>`, "[A](SITE/a_(b)) [B](SITE/c\\))"},
		{"no target", `<a href=" Java&#10;Script:x()">A</a> <a href="#">B</a> <a href="data:text/html,x">C</a>`, "A B C"},
		{"mail", `Hi!<a href="mailto:a@site.test">[A]</a>`, "Hi\\![\\[A\\]](mailto:a@site.test)"},
		{"icon link", `<a href=/c aria-label=Cart><svg><path/></svg></a><a href=/d></a>`, "[Cart](SITE/c)"},
		{"card", `<a href=/p><img src=i.png alt=I><h3>Name</h3><p>Words</p></a>`, "[![I](SITE/docs/i.png)](SITE/p)\n\n### [Name](SITE/p)\n\nWords"},
		{"lazy", `<img src=/blank.gif data-lazy-src=/a.jpg alt="a]"><img srcset="/s,1.jpg 1x, /l,2.jpg 2x">`, "![a\\]](SITE/a.jpg) ![](SITE/l,2.jpg)"},
		{"picture", `<picture><source srcset=/a.avif><img alt=A></picture>`, "![A](SITE/a.avif)"},
		{"image in noscript", `<img src="data:," alt=A><noscript><img src=/a.jpg alt=A></noscript>`, "![A](SITE/a.jpg)"},
		{"inline data and pixels", `<img src="data:image/png;base64,AA" alt=Chart><img src=/t width=1 height=1>`, "Chart"},
		{"frame", `<iframe src=/v title=Tour>x</iframe>`, "[Tour](SITE/v)"},
	})
}

func TestMarkdownTables(t *testing.T) {
	checkConversions(t, job.Markdown, []conversion{
		{"no headings", "<table><tr><td>1<td>2<tr><th>Sum<th>3</table>", "|  |  |\n| --- | --- |\n| 1 | 2 |\n| Sum | 3 |"},
		{"bold headings", "<table><tr><td><td><b>B</b><tr><td>1<td>2</table>", "|  | **B** |\n| --- | --- |\n| 1 | 2 |"},
		{"blocks in cells", "<table><caption>C</caption><tr><th>A<th>B<tr><td><h3>x</h3>1<br>2<td><ol><li>p|q<li><code>|</code></ol></table>",
			"C\n\n| A | B |\n| --- | --- |\n| x<br>1<br>2 | 1. p\\|q<br>2. ´\\|´ |"},
		{"spans", "<table><tr><th>A<th>B<th>C<th>D<tr><td rowspan=2>r<td colspan=2>s<td>t<tr><td>u<td colspan=2>v</table>",
			"| A | B | C | D |\n| --- | --- | --- | --- |\n| r | s |  | t |\n| r | u | v |  |"},
		{"foot last", "<table><thead><tr><td>A<td>B<tfoot><tr><td>f<td>g<tbody><tr><td>1<td rowspan=0>2</table>",
			"| A | B |\n| --- | --- |\n| 1 | 2 |\n| f | g |"},
		{"layout by role", "<table role=none><tr><td>1<td>2</table>", "1\n\n2"},
		{"layout around data", "<table><tr><td>menu<td><table><tr><th>A<th>B</table></table>", "menu\n\n| A | B |\n| --- | --- |"},
		{"table in a cell", "<table><tr><th>A<th>B<tr><td>1<td><table><tr><td>2<td>3</table></table>", "| A | B |\n| --- | --- |\n| 1 | 2<br>3 |"},
		{"in a list", "<ul><li>x<table><tr><th>A<th>B</table></ul>", "- x\n\n  | A | B |\n  | --- | --- |"},
		{"huge spans", "<table><tr><td colspan=1000 rowspan=1000>a<td>b<tr><td>c</table>", "a\n\nb\n\nc"},
	})
}

func TestNoscriptIsKeptOnlyAsContent(t *testing.T) {
	post := strings.TrimSpace(strings.Repeat("A reply about JavaScript. ", 20))
	checkConversions(t, job.Markdown, []conversion{
		{"all there is", "<noscript><h1>Forum</h1>Hello</noscript><div id=app></div>", "# Forum\n\nHello"},
		{"long, beside a menu", "<nav>" + post + "</nav><noscript><p>" + post + "</p></noscript>", post + "\n\n" + post},
		{"notice", "<p>Hi</p><noscript>This site needs JavaScript to work.</noscript>", "Hi"},
	})
}

func TestText(t *testing.T) {
	checkConversions(t, job.Text, []conversion{
		{"no markup", "<h1>*A*</h1><p><b>b</b> <a href=/c>c</a><img src=i alt=I><br><code>d</code><pre> e\n\n f</pre>", "*A*\n\nb c\nd\n\n e\n\n f"},
		{"lists", "<ul><li>a<li>b</ul><ol><li>c</ol>", "a\nb\n\n1. c"},
		{"table", "<table><tr><td>1<br>2<td>3<tr><td><td>4</table>", "1 2\t3\n\t4"},
		{"numbers keep their meaning", "10<sup>3</sup> 1<sup>st</sup> 11<sub>2</sub> H<sub>2</sub>O <del>9</del> 7", "10^3 1st 11_2 H2O ~~9~~ 7"},
	})
}
