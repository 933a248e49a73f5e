package render

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/sheaf/sheaf/render/dom"
)

// The most JSON-LD that is read of one page. Each value costs some 500 bytes once decoded, and commas count the values.
const (
	maxJSONLDBytes  = 4 << 20
	maxJSONLDCommas = 100_000
)

// jsonLDScripts lists the page's JSON-LD scripts that are valid JSON, once the usual slips are mended,
// and reports whether any was left out for its size.
func jsonLDScripts(root *html.Node) (scripts []string, leftOut bool) {
	size, commas := 0, 0
	for n := range dom.Elements(root) {
		if n.DataAtom != atom.Script || n.FirstChild == nil || !dom.IsJSONLD(dom.Attr(n, "type")) {
			continue
		}
		script := n.FirstChild.Data
		moreCommas := 1 + strings.Count(script, ",")
		if size+len(script) > maxJSONLDBytes || commas+moreCommas > maxJSONLDCommas {
			leftOut = true
			continue
		}
		size, commas = size+len(script), commas+moreCommas
		if json.Valid([]byte(script)) {
			scripts = append(scripts, script)
		} else if mended := mendJSON(script); json.Valid(mended) {
			scripts = append(scripts, string(mended))
		}
	}
	return scripts, leftOut
}

// mendJSON removes what templates leave in and around JSON: a CDATA or comment wrapper, a closing semicolon,
// line ends inside strings, and a comma before a closing bracket.
func mendJSON(script string) []byte {
	if _, inner, found := strings.Cut(script, "<![CDATA["); found {
		script = inner[:max(strings.LastIndex(inner, "]]>"), 0)]
	}
	start, end := strings.IndexAny(script, "{["), strings.LastIndexAny(script, "}]")
	if start < 0 || end < start {
		return nil
	}
	var out []byte
	quoted, escaped := false, false
	for _, c := range []byte(script[start : end+1]) {
		switch {
		case escaped:
			escaped = false
		case quoted && c == '\\':
			escaped = true
		case c == '"':
			quoted = !quoted
		case quoted && c == '\n':
			out, c = append(out, '\\'), 'n'
		case quoted && c < ' ':
			c = ' '
		case !quoted && (c == '}' || c == ']'):
			out = bytes.TrimRight(out, ", \t\r\n")
		}
		out = append(out, c)
	}
	return out
}

// parseJSONLD makes one list of the scripts' objects, whether each holds one or an array of them.
func parseJSONLD(scripts []string) (objects []json.RawMessage) {
	for _, script := range scripts {
		for _, object := range oneOrMany(json.RawMessage(strings.TrimSpace(script))) {
			if object[0] == '{' {
				objects = append(objects, object)
			}
		}
	}
	return objects
}

func oneOrMany(value json.RawMessage) (values []json.RawMessage) {
	if len(value) == 0 {
		return nil
	}
	if value[0] != '[' || json.Unmarshal(value, &values) != nil {
		return []json.RawMessage{value}
	}
	return values
}

// A thing is the part of a schema.org object that metadata draws on.
type thing struct {
	ID          string          `json:"@id"`
	Type        json.RawMessage `json:"@type"`
	Graph       json.RawMessage `json:"@graph"`
	Name        string          `json:"name"`
	Headline    string          `json:"headline"`
	Description string          `json:"description"`
	Author      json.RawMessage `json:"author"`
	Published   string          `json:"datePublished"`
	Modified    string          `json:"dateModified"`
}

func thingOf(value json.RawMessage) (t thing) {
	// A property of another type than expected stays empty, and the rest are still read.
	if value[0] == '"' {
		_ = json.Unmarshal(value, &t.Name)
	} else {
		_ = json.Unmarshal(value, &t)
	}
	return t
}

// A work is what JSON-LD says of the page itself.
type work struct{ title, description, author, published, modified string }

// maxAuthors bounds a list of references to one long name.
const maxAuthors = 100

func workOf(objects []json.RawMessage) (w work) {
	var things []thing
	names := map[string]string{} // by @id, since a graph names an author once and refers to that
	for _, object := range objects {
		top := thingOf(object)
		things = append(things, top)
		for _, member := range oneOrMany(top.Graph) {
			things = append(things, thingOf(member))
		}
	}
	for _, t := range things {
		if t.ID != "" && t.Name != "" {
			names[t.ID] = t.Name
		}
	}
	for _, t := range things {
		switch string(t.Type) {
		case `"Review"`, `"Comment"`, `"ImageObject"`:
			continue
		}
		w.published, w.modified = cmp.Or(w.published, t.Published), cmp.Or(w.modified, t.Modified)
		if w.title == "" && t.Headline != "" {
			w.title, w.description = plain(t.Headline), plain(t.Description)
		}
		if w.author != "" {
			continue
		}
		var authors []string
		for _, value := range oneOrMany(t.Author) {
			author := thingOf(value)
			if name := cmp.Or(author.Name, names[author.ID]); name != "" && len(authors) < maxAuthors && !slices.Contains(authors, name) {
				authors = append(authors, name)
			}
		}
		w.author = plain(strings.Join(authors, ", "))
	}
	return w
}

// plain undoes the HTML escaping that many sites apply inside JSON-LD.
func plain(text string) string { return oneLine(html.UnescapeString(text)) }
