package main

import (
	"fmt"
	"net/http"
	"strings"
	"time"
)

const (
	htmlType = "text/html; charset=utf-8"
	// proof is in every page that is made up here, but in that of an app only once its script has run.
	proof = "wholepagearrived"
)

// madeUpPages serves small pages, at once or after 50 ms, and apps.
func madeUpPages() http.Handler {
	site := http.NewServeMux()
	site.HandleFunc("/small/", smallPage)
	site.Handle("/slow/", after(50*time.Millisecond, smallPage))
	site.Handle("/app/", fixed(htmlType, `<!doctype html><html><head><title>Catalogue</title><script defer src="/app.js"></script></head><body><div id="root"></div></body></html>`))
	site.HandleFunc("/app.js", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "max-age=3600")
		fixed("text/javascript", appScript)(w, r)
	})
	site.Handle("/data/{n}", after(50*time.Millisecond, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"name":%q,"text":%q}`, "Lamp "+r.PathValue("n"), proof)
	}))
	site.Handle("/image/", after(150*time.Millisecond, fixed("image/svg+xml", `<svg xmlns="http://www.w3.org/2000/svg" width="90" height="90"><rect width="80" height="80"/></svg>`)))
	return site
}

// appScript asks for data, and then draws a list and six images.
const appScript = `(async () => {
  const id = location.pathname.slice("/app/".length);
  const { name, text } = await (await fetch("/data/" + id)).json();
  const some = (count, draw) => Array.from({ length: count }, (_, i) => draw(i)).join("");
  root.innerHTML = "<h1>" + name + "</h1><p>" + text + "</p><ul>" + some(40, (i) => "<li>Size " + i + " is in stock in " + (i % 7 + 2) + " shops</li>") +
    "</ul>" + some(6, (i) => '<img alt="lamp" src="/image/' + id + "/" + i + '.svg">');
})();`

// paragraphs bring a small page to about 1 KB.
var paragraphs = strings.Repeat("<p>A night train leaves for the coast at ten, and has two cars with beds.</p>", 12)

func smallPage(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", htmlType)
	fmt.Fprintf(w, "<!doctype html><title>Trains</title><main><h1>Trains %x</h1>%s<p>%s</p></main>", r.URL.Path, paragraphs, proof)
}

func fixed(mediaType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", mediaType)
		fmt.Fprint(w, body)
	}
}

func after(latency time.Duration, answer http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(latency)
		answer(w, r)
	}
}
