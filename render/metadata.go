package render

import (
	"cmp"
	"encoding/json"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/render/dom"
	"github.com/sheaf/sheaf/render/link"
)

// metadata is the metadata format. What a page does not state is left out, and dates are as it wrote them.
type metadata struct {
	Title       string            `json:"title,omitempty"`
	Description string            `json:"description,omitempty"`
	Language    string            `json:"language,omitempty"`
	Canonical   string            `json:"canonical_url,omitempty"`
	Author      string            `json:"author,omitempty"`
	Published   string            `json:"published,omitempty"`
	Modified    string            `json:"modified,omitempty"`
	SiteName    string            `json:"site_name,omitempty"`
	Image       string            `json:"image,omitempty"`
	Keywords    string            `json:"keywords,omitempty"`
	Robots      string            `json:"robots,omitempty"`
	OpenGraph   map[string]string `json:"open_graph,omitempty"`
	JSONLD      []json.RawMessage `json:"json_ld,omitempty"`
}

func marshal(m metadata) []byte {
	text, _ := job.Marshal(m) // its JSON-LD is valid, and the rest is strings
	return text
}

// maxAuthorBytes tells a name from a biography.
const maxAuthorBytes = 80

func metadataOf(root *html.Node, scripts []string, reader *extractor) metadata {
	links := reader.links
	m := metadata{OpenGraph: map[string]string{}}
	tags := map[string]string{} // the first content of each meta name
	for n := range dom.Elements(root) {
		switch n.DataAtom {
		case atom.Html:
			m.Language = oneLine(cmp.Or(dom.Attr(n, "lang"), dom.Attr(n, "xml:lang")))
		case atom.Title:
			if m.Title == "" && n.FirstChild != nil {
				m.Title = oneLine(n.FirstChild.Data)
			}
		case atom.Link:
			if m.Canonical == "" && hasWord(dom.Attr(n, "rel"), "canonical") {
				m.Canonical = absolute(dom.Attr(n, "href"), links)
			}
		case atom.Meta:
			m.addTag(n, tags)
		}
	}
	tag := func(names ...string) (value string) {
		for _, name := range names {
			value = cmp.Or(value, tags[name])
		}
		return value
	}
	m.JSONLD = parseJSONLD(scripts)
	work := workOf(m.JSONLD)
	m.Title = cmp.Or(m.Title, tag("og:title", "twitter:title"), work.title)
	m.Description = cmp.Or(tag("description", "og:description", "twitter:description"), work.description)
	m.Language = cmp.Or(m.Language, tag("content-language"), strings.ReplaceAll(tag("og:locale"), "_", "-"))
	m.Author = cmp.Or(work.author, tag("author", "citation_author", "dc.creator", "parsely-author"))
	if author := tag("article:author"); m.Author == "" && !strings.Contains(author, "/") { // it is often a profile's URL
		m.Author = author
	}
	m.Published = cmp.Or(tag("article:published_time"), work.published,
		tag("datepublished", "citation_publication_date", "dc.date.issued", "dcterms.created", "dc.date", "date", "pubdate"))
	m.Modified = cmp.Or(tag("article:modified_time"), work.modified, tag("datemodified", "og:updated_time", "dcterms.modified", "last-modified"))
	if m.Author == "" || m.Published == "" {
		byline := bylineOf(root)
		m.Published = cmp.Or(m.Published, byline.published)
		if m.Author == "" && byline.author != nil {
			if name := oneLine(reader.text(byline.author)); len(name) <= maxAuthorBytes {
				m.Author = name
			}
		}
	}
	m.SiteName, m.Keywords, m.Robots = tag("og:site_name"), tag("keywords"), tag("robots")
	m.Image = absolute(tag("og:image", "twitter:image"), links)
	return m
}

func (m *metadata) addTag(n *html.Node, tags map[string]string) {
	content := oneLine(dom.Attr(n, "content"))
	for _, key := range [...]string{"name", "property", "http-equiv", "itemprop"} {
		name := strings.ToLower(strings.TrimSpace(dom.Attr(n, key)))
		// Any other item property may be about one review or one offer, not the page.
		if name == "" || content == "" || tags[name] != "" || key == "itemprop" && !strings.HasPrefix(name, "date") {
			continue
		}
		tags[name] = content
		switch prefix, rest, _ := strings.Cut(name, ":"); prefix {
		case "og":
			m.OpenGraph[rest] = content
		case "article", "product", "book", "profile", "music", "video":
			m.OpenGraph[name] = content
		}
	}
}

func absolute(ref string, links *link.Resolver) string {
	if strings.TrimSpace(ref) == "" {
		return ""
	}
	return links.Resolve(ref)
}

func oneLine(text string) string { return dom.Collapse(text, unicode.IsSpace) }
