package browser

import (
	"bytes"
	"image/png"
	"testing"
)

func TestPageIsReadAsAVisitorSeesIt(t *testing.T) {
	r := newRig(t)
	s := newSite(t, map[string]string{
		"/shadow": `<x-card><b slot="name">Kettle</b><i>not shown</i></x-card><script>
			const root = document.querySelector("x-card").attachShadow({mode: "open"});
			root.innerHTML = ["<h1", "><slot name=name></slot></h1><slot name=none>fallback</slot><p></p><style>p{}</style>"].join("");
			root.querySelector("p").attachShadow({mode: "open"}).textContent = 6 * 7;
			document.currentScript.remove()</script>`,
		"/noscript": menu + `<noscript><p>A second copy</p></noscript><noscript><img src="/real.png"></noscript>`,
		"/utf-8":    `<p>Grüße, 世界</p>`,
	})
	s.answer("/gbk", 200, "<meta charset=gbk><p>\xc4\xe3\xba\xc3</p>", "Content-Type", "text/html")
	s.answer("/sjis", 200, "<p>\x93\xfa\x96\x7b</p>", "Content-Type", "text/html; charset=Shift_JIS")
	s.answer("/xhtml", 200, `<html xmlns="http://www.w3.org/1999/xhtml"><body><textarea/><p>After</p></body></html>`, "Content-Type", "application/xhtml+xml")
	s.answer("/sandbox", 200, menu, "Content-Type", "text/html", "Content-Security-Policy", "default-src 'none'; sandbox")
	s.answer("/odd", 299, menu, "Content-Type", "text/html", "X-Name", "Andr\xe9")
	r.load(s.URL+"/shadow", "").shows(`<!DOCTYPE html>`, `<x-card><h1><b slot="name">Kettle</b></h1>fallback<p>42</p></x-card>`)
	r.load(s.URL+"/noscript", "").shows("real.png").lacks("second copy")
	r.load(s.URL+"/utf-8", "").shows("Grüße, 世界")
	r.load(s.URL+"/gbk", "").shows("你好")
	r.load(s.URL+"/sjis", "").shows("日本")
	r.load(s.URL+"/xhtml", "").shows("</textarea><p>After")
	r.load(s.URL+"/sandbox", "").shows("Fares")
	r.load(s.URL+"/odd", "").shows("Fares")
}

func TestBlocking(t *testing.T) {
	r := newRig(t)
	const page = menu + `<img src="/picture" onerror="this.src = '/' + 'broken'"><link rel="stylesheet" href="/style"><script src="/script"></script>
		<style>@font-face {font-family: f; src: url(/font)} nav {font-family: f}</style><video src="/video" preload="auto"></video>`
	for settings, loaded := range map[string][4]bool{
		``:                            {false, false, true, true},
		`"block_resources": ["none"]`: {true, true, true, true},
		`"formats": ["screenshot"]`:   {true, true, true, true},
		`"block_resources": ["stylesheets", "scripts"]`: {true, true, false, false},
	} {
		s := newSite(t, map[string]string{"/{$}": page})
		s.answer("/picture", 200, `<svg xmlns="http://www.w3.org/2000/svg"/>`, "Content-Type", "image/svg+xml")
		r.load(s.URL, settings).shows(`src="/picture"`)
		for i, path := range []string{"/picture", "/font", "/style", "/script"} {
			equal(t, "with {"+settings+"}, "+path+" is loaded", s.hitsOn(path) > 0, loaded[i])
		}
	}
}

func TestScreenshotHoldsTheWholePage(t *testing.T) {
	r := newRig(t)
	s := newSite(t, map[string]string{
		"/long":    `<style>* {margin: 0} img {display: block}</style><div style="height: 5900px">Top</div><img loading="lazy" src="/red" width="100" height="100">`,
		"/endless": `<div style="height: 40000px">Top</div>`,
	})
	s.answer("/red", 200, `<svg xmlns="http://www.w3.org/2000/svg"><rect width="100" height="100" fill="red"/></svg>`, "Content-Type", "image/svg+xml")
	got := r.load(s.URL+"/long", `"formats": ["screenshot"]`).shows("Top")
	if t.Failed() {
		return
	}
	picture, err := png.Decode(bytes.NewReader(got.Response.Screenshot))
	must(t, err)
	equal(t, "size", picture.Bounds().Max.String(), "(1280,6000)")
	red, green, _, _ := picture.At(50, 5950).RGBA()
	equal(t, "the picture at the end is there", red == 0xffff && green == 0, true)
	r.load(s.URL+"/endless", `"formats": ["screenshot"]`).shows().warns("cut at")
}
