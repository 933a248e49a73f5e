package render

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html/atom"

	"github.com/sheaf/sheaf/render/dom"
)

const (
	// A page with this many bytes of text of its own, spaces aside, has content. It is about two sentences.
	contentBytes = 250
	// A banner, a menu and a footer have less text than this. More is content in a wrapper that is named after one.
	maxTrimBytes = 2000
	// A site's name is shorter than this.
	blankBytes = 20
	// A browser waits this many seconds for a meta redirect. One that takes longer leaves time to read the page.
	maxRefreshSeconds = 5
	// An app has few empty places to fill. More are decoration.
	maxSlots = 32
)

// mountIDs are where the common frameworks put an app.
var mountIDs = [...]string{
	"root", "app", "main", "application", "__next", "__nuxt", "___gatsby", "q-app", "svelte", "react-root", "app-root", "appmountpoint",
}

// NeedsBrowser reports whether the page is an empty shell that a script fills, or only leads to another page
// by script or by a meta element. It reads no further than the page's first sentences.
func (r *Renderer) NeedsBrowser(page Page) bool {
	defer r.survive(nil)
	if kind := kindOf(page); kind != htmlKind && kind != xhtmlKind {
		return false
	}
	var o outline
	o.read(page.Body)
	return (o.refreshes || o.isShell()) && !r.IsChallenge(page)
}

// An outline is what a page shows before any script has run.
type outline struct {
	prose, headings, links int // bytes of text outside menus
	trim                   int // how much of their weight is in elements that are only named as menus, banners or footers

	refreshes   bool     // a meta element leads elsewhere soon
	scripted    bool     // it has a script to run
	inline      []string // the scripts that are written in it
	mount       bool     // the place for an app, or for the main content, is empty
	slots       []string // the ids of other empty containers
	placeholder bool     // it says that it is loading, or asks for JavaScript
	media       bool     // it shows a picture, a player or a frame
}

func (o *outline) weight() int { return o.prose + o.headings + o.links/2 }

func (o *outline) hasContent() bool { return o.weight()-min(o.trim, maxTrimBytes) >= contentBytes }

func (o *outline) isShell() bool {
	switch {
	case o.hasContent():
		return false
	case o.weight() >= contentBytes:
		return o.mount && o.scripted
	case o.mount:
		return o.scripted || o.prose+o.headings < blankBytes && !o.media
	case !o.scripted:
		return false
	}
	return o.placeholder ||
		o.prose == 0 && (len(o.slots) > 0 || o.headings == 0 && !o.media) ||
		slices.ContainsFunc(o.inline, func(script string) bool { return redirects(script) || o.isFilledBy(script) })
}

func (o *outline) isFilledBy(script string) bool {
	return slices.ContainsFunc(o.slots, func(id string) bool {
		return strings.Contains(script, id) &&
			(strings.Contains(script, `"`+id+`"`) || strings.Contains(script, `'`+id+`'`) || strings.Contains(script, "#"+id))
	})
}

// A region is an element whose end the reader looks for.
type region struct {
	name  string
	depth int
}

func (r *region) open(l *dom.Lexer) {
	if r.depth == 0 {
		*r = region{l.Name, 1}
	}
}

// follow reports whether the current token closed the region.
func (r *region) follow(l *dom.Lexer) bool {
	if r.depth == 0 || !strings.EqualFold(l.Name, r.name) {
		return false
	}
	if l.Kind == dom.StartTag {
		r.depth++
	} else {
		r.depth--
	}
	return r.depth == 0
}

func (o *outline) read(src []byte) {
	var aside, trim, link, heading, mount region
	inMain := false
	var slot string // the id of the element that the last tag opened
	for l := dom.NewLexer(src); !o.refreshes && !o.hasContent() && l.Next(); {
		if l.Kind == dom.Text && aside.depth == 0 {
			size, before := o.measure(l.Raw()), o.weight()
			switch {
			case size == 0:
				continue
			case link.depth > 0:
				o.links += size
			case heading.depth > 0:
				o.headings += size
			default:
				o.prose += size
			}
			if slot, mount = "", (region{}); trim.depth > 0 {
				o.trim += o.weight() - before
			}
		}
		if l.Kind != dom.StartTag && l.Kind != dom.EndTag {
			continue
		}
		if l.Atom == atom.Main || l.Atom == atom.Article {
			inMain, trim = l.Kind == dom.StartTag, region{}
			if !strings.EqualFold(aside.name, "template") {
				aside = region{} // a menu that was never closed ends here
			}
		}
		if aside.depth > 0 {
			aside.follow(l)
			if l.Kind == dom.StartTag && l.Atom == atom.Script {
				o.noteScript(l)
			}
			continue
		}
		if trim.follow(l); trim.depth == 0 && l.Kind == dom.StartTag && isTrim(l) {
			trim.open(l)
		}
		link.follow(l)
		heading.follow(l)
		o.mount = mount.follow(l) || o.mount
		if l.Kind == dom.EndTag {
			if slot != "" && len(o.slots) < maxSlots {
				o.slots = append(o.slots, slot)
			}
			slot = ""
			continue
		}
		switch slot = ""; l.Atom {
		case atom.Nav, atom.Header, atom.Footer, atom.Template, atom.Svg, atom.Select, atom.Dialog, atom.Button:
			if !strings.HasSuffix(l.Raw(), "/>") && (l.Atom != atom.Header || !inMain) {
				aside.open(l)
			}
		case atom.A:
			link.open(l)
		case atom.H1, atom.H2, atom.H3:
			heading.open(l)
		case atom.Img, atom.Video, atom.Audio, atom.Iframe, atom.Frame, atom.Embed, atom.Object:
			o.media, mount = true, region{}
		case atom.Div, atom.Section, atom.Main, atom.Article, atom.Ul, atom.Ol, atom.Table, atom.Tbody, atom.Form, 0:
			if slot = l.Get("id"); l.Atom == atom.Main || isMount(slot) || isMount(l.Name) {
				mount.open(l)
			}
		default:
			o.noteUnseen(l)
		}
	}
}

func isMount(name string) bool {
	return slices.ContainsFunc(mountIDs[:], func(id string) bool { return len(id) == len(name) && strings.EqualFold(id, name) })
}

func (o *outline) noteUnseen(l *dom.Lexer) {
	switch l.Atom {
	case atom.Script:
		o.noteScript(l)
	case atom.Body:
		if script := l.Get("onload"); script != "" {
			o.scripted, o.inline = true, append(o.inline, script)
		}
	case atom.Meta:
		if strings.EqualFold(l.Get("http-equiv"), "refresh") {
			content := l.Get("content")
			end := strings.IndexAny(content, ";,")
			seconds, err := strconv.ParseFloat(strings.TrimSpace(content[:max(end, 0)]), 64)
			o.refreshes = err == nil && seconds <= maxRefreshSeconds && strings.TrimSpace(content[end+1:]) != ""
		}
	case atom.Noscript:
		// What a page offers in place of its scripts is converted with the rest, unless it is a notice.
		size, notice := 0, false
		for inner := dom.NewLexer([]byte(l.Inner)); size < 2*contentBytes && inner.Next(); {
			if inner.Kind == dom.Text {
				size, notice = size+len(strings.TrimSpace(inner.Raw())), notice || strings.Contains(strings.ToLower(inner.Raw()), "javascript")
			}
		}
		if !notice || size >= 2*contentBytes {
			o.prose += size
		}
	}
}

func (o *outline) noteScript(l *dom.Lexer) {
	if kind := strings.ToLower(l.Get("type")); kind == "" || kind == "module" || strings.HasSuffix(kind, "script") {
		o.scripted = true
		if l.Inner != "" {
			o.inline = append(o.inline, l.Inner)
		}
	}
}

// measure counts the bytes of text, spaces aside. A placeholder has none.
func (o *outline) measure(text string) (size int) {
	if text = strings.TrimSpace(strings.TrimPrefix(text, "\ufeff")); text == "" || text == "&nbsp;" {
		return 0
	}
	if isPlaceholder(text) {
		o.placeholder = true
		return 0
	}
	return len(text) - strings.Count(text, " ")
}
