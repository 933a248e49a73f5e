package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"net/url"
	"os"
	"path/filepath"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/net/publicsuffix"

	"github.com/sheaf/sheaf/render/charset"
	"github.com/sheaf/sheaf/render/dom"
)

// record is one line of truth.jsonl.gz.
type record struct {
	ID      string `json:"id"`
	URL     string `json:"url"`
	Type    string `json:"type"`
	Content string `json:"main_content"`
}

// domain is a hash of the record's registered domain, so that a site's subdomains share a fold.
func (r record) domain() uint32 {
	name := r.URL
	if u, err := url.Parse(r.URL); err == nil {
		name = u.Hostname()
	}
	if registered, err := publicsuffix.EffectiveTLDPlusOne(name); err == nil {
		name = registered
	}
	h := fnv.New32a()
	h.Write([]byte(name))
	return h.Sum32()
}

func readGzip(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	z, err := gzip.NewReader(f)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	return io.ReadAll(z)
}

func readRecords(corpus string) ([]record, error) {
	data, err := readGzip(filepath.Join(corpus, "truth.jsonl.gz"))
	if err != nil {
		return nil, err
	}
	var records []record
	for lines := json.NewDecoder(bytes.NewReader(data)); ; {
		var r record
		if err := lines.Decode(&r); errors.Is(err, io.EOF) {
			return records, nil
		} else if err != nil {
			return nil, fmt.Errorf("read label %d: %w", len(records)+1, err)
		}
		records = append(records, r)
	}
}

// parse returns the record's page as the extractor is given it, and its JSON-LD.
func (r record) parse(corpus string) (*html.Node, []string, error) {
	data, err := readGzip(filepath.Join(corpus, "html", r.ID+".html.gz"))
	if err != nil {
		return nil, nil, err
	}
	text, _ := charset.Decode(data, "text/html")
	everyAttribute := func(*dom.Lexer, dom.Attribute) bool { return true }
	doc, err := new(dom.Parser).Parse(text, &dom.Needs{Attribute: everyAttribute, Metadata: true, Structure: true})
	if err != nil {
		return nil, nil, fmt.Errorf("parse page %s: %w", r.ID, err)
	}
	var jsonLD []string
	for n := range dom.Elements(doc.Root) {
		if n.DataAtom == atom.Script && n.FirstChild != nil && dom.IsJSONLD(dom.Attr(n, "type")) {
			jsonLD = append(jsonLD, n.FirstChild.Data)
		}
	}
	return doc.Root, jsonLD, nil
}
