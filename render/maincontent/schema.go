package maincontent

import (
	"cmp"
	"encoding/json"
	"strings"

	"golang.org/x/net/html"
)

// many reads a JSON-LD property, which may hold one value or an array of them.
// A value of another type than expected reads as empty, and spoils nothing else.
type many[T any] []T

func (m *many[T]) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		_ = json.Unmarshal(data, (*[]T)(m))
		return nil
	}
	*m = make([]T, 1)
	_ = json.Unmarshal(data, &(*m)[0])
	return nil
}

// The levels of schema.org objects are distinct types, so that decoding stops at a fixed depth.

type script struct {
	work
	Graph many[work] `json:"@graph"`
}

type work struct {
	entity
	MainEntity many[entity] `json:"mainEntity"`
}

type entity struct {
	passage
	Type        many[string]  `json:"@type"`
	Headline    string        `json:"headline"`
	Body        string        `json:"articleBody"`
	Description string        `json:"description"`
	Offers      many[offer]   `json:"offers"`
	Ingredients many[string]  `json:"recipeIngredient"`
	Steps       many[passage] `json:"recipeInstructions"`
	Accepted    many[passage] `json:"acceptedAnswer"`
	Suggested   many[passage] `json:"suggestedAnswer"`
	Comments    many[passage] `json:"comment"`
}

type passage struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

type offer struct {
	Price    json.Number `json:"price"`
	Currency string      `json:"priceCurrency"`
}

// described returns the title and, as HTML, the content of the longest work in a page's JSON-LD.
func described(jsonLD []string) (title, content string) {
	consider := func(w work) {
		if text := w.content(); len(text) > len(content) {
			title, content = w.title(), text
		}
	}
	for _, source := range jsonLD {
		var scripts many[script]
		if json.Unmarshal([]byte(source), &scripts) != nil {
			continue
		}
		for _, s := range scripts {
			consider(s.work)
			for _, w := range s.Graph {
				consider(w)
			}
		}
	}
	return title, content
}

func (w work) title() string {
	title := cmp.Or(w.Headline, w.Name)
	if len(w.MainEntity) == 1 {
		title = cmp.Or(w.MainEntity[0].Headline, w.MainEntity[0].Name, title)
	}
	return html.UnescapeString(title)
}

func (w work) content() string {
	var out strings.Builder
	w.write(&out)
	for _, e := range w.MainEntity {
		if len(w.MainEntity) > 1 && len(e.Accepted) > 0 {
			writeText(&out, "h2", e.Name)
		}
		e.write(&out)
	}
	return out.String()
}

func (e entity) write(out *strings.Builder) {
	body := cmp.Or(e.Body, e.Text)
	for _, kind := range e.Type {
		switch kind {
		case "Product", "ProductGroup", "JobPosting", "Recipe", "Event", "Course", "VideoObject":
			// The description of an article or a site only says what it is about. Of these, it is the content.
			body = cmp.Or(body, e.Description)
		case "Review", "Comment":
			return
		}
	}
	if body != "" && len(e.Offers) == 1 {
		writeText(out, "p", strings.TrimSpace(string(e.Offers[0].Price)+" "+e.Offers[0].Currency))
	}
	writeText(out, "p", body)
	if len(e.Ingredients) > 0 {
		out.WriteString("<ul>")
		for _, ingredient := range e.Ingredients {
			writeText(out, "li", ingredient)
		}
		out.WriteString("</ul>")
	}
	for _, passages := range [...]many[passage]{e.Steps, e.Accepted, e.Suggested, e.Comments} {
		for _, p := range passages {
			writeText(out, "p", p.Text)
		}
	}
}

// writeText writes a value that sites fill with HTML, with escaped HTML, or with lines of plain text.
func writeText(out *strings.Builder, tag, text string) {
	if strings.Contains(text, "&lt;/") && !strings.Contains(text, "</") {
		text = html.UnescapeString(text)
	}
	if tag == "p" && (strings.Contains(text, "</") || strings.Contains(text, "<br")) {
		out.WriteString("<div>" + text + "</div>")
		return
	}
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			out.WriteString("<" + tag + ">" + html.EscapeString(html.UnescapeString(line)) + "</" + tag + ">")
		}
	}
}
