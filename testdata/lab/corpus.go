package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// layCorpus goes round the saved pages, in the order of their names, until it has 3,000 URLs.
func layCorpus(o *options, _ *ledger) (layout, error) {
	files, _ := filepath.Glob(filepath.Join(o.corpus, "*.html.gz")) // a bad pattern finds none
	if o.corpus == "" || len(files) == 0 {
		return layout{}, errors.New("this scenario needs -corpus, a folder of NAME.html.gz pages; README.md says where to get one")
	}
	site, paths := http.NewServeMux(), make([]string, len(files))
	for i, file := range files {
		gzipped, err := os.ReadFile(file)
		if err != nil {
			return layout{}, err
		}
		paths[i] = fmt.Sprint("/page/", i)
		site.Handle(paths[i], savedPage{etag: fmt.Sprintf(`W/"%d"`, i), gzipped: gzipped})
	}
	return spread(site, 3000, func(i int) string { return fmt.Sprint(paths[i%len(paths)], "?n=", i) }), nil
}

type savedPage struct {
	etag    string
	gzipped []byte
}

func (p savedPage) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	if header.Set("ETag", p.etag); r.Header.Get("If-None-Match") == p.etag {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	if !strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		p.serveDecoded(w)
		return
	}
	header.Set("Content-Encoding", "gzip")
	header.Set("Content-Length", strconv.Itoa(len(p.gzipped)))
	sendSaved(w, p.gzipped)
}

func (p savedPage) serveDecoded(w http.ResponseWriter) {
	var html bytes.Buffer
	reader, err := gzip.NewReader(bytes.NewReader(p.gzipped))
	if err == nil {
		_, err = html.ReadFrom(reader)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	sendSaved(w, html.Bytes())
}

func sendSaved(w http.ResponseWriter, body []byte) {
	w.Header().Set("Content-Type", htmlType)
	// The page names real sites, which a browser that is sent here by mistake must leave alone.
	w.Header().Set("Content-Security-Policy", "default-src 'none'; sandbox")
	_, _ = w.Write(body) // a tool that hangs up shows as a lost page
}
