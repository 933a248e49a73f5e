// Package link makes the references in a page absolute, as a browser does.
package link

import (
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"

	"github.com/sheaf/sheaf/batch/job"
)

// MaxBytes bounds the references of one page, each counted with the base URL.
// Without it a long base and many short links would multiply.
const MaxBytes = 64 << 20

// A Resolver resolves the references of one page. The zero value has no base and leaves relative ones as they are.
type Resolver struct {
	base         string // with no fragment
	scheme       string // "https:"
	origin       string // "https://example.com"
	path, folder string // "/a/b.html", "/a/"
	parsed       *whatwg.Url
	lastOrigin   string // the latest origin that proved plain; most links of a page share one
	spent        int
}

// New makes a Resolver from a page's URL and the href of its base element. Either may be empty.
func New(pageURL, baseHref string) *Resolver {
	r := &Resolver{}
	r.setBase(pageURL)
	if baseHref != "" {
		r.setBase(r.Resolve(baseHref))
	}
	return r
}

func (r *Resolver) setBase(raw string) {
	if raw == "" {
		return
	}
	u, err := job.ParseURL(raw)
	if err != nil {
		return
	}
	path := u.Path()
	*r = Resolver{
		base: u.String(), scheme: u.Scheme + ":", origin: u.Origin(), lastOrigin: u.Origin(),
		path: path, folder: path[:strings.LastIndexByte(path, '/')+1],
	}
}

// Exhausted reports whether the page went past MaxBytes, after which no reference resolves.
func (r *Resolver) Exhausted() bool { return r.spent > MaxBytes }

// Resolve returns the absolute form of ref. It returns "" for a reference that is invalid, or that runs
// code or holds its content itself, as javascript: and data: do.
func (r *Resolver) Resolve(ref string) string {
	if r.spent += len(r.base) + len(ref); r.Exhausted() {
		return ""
	}
	ref = clean(ref)
	switch scheme := schemeOf(ref); scheme {
	case "javascript", "vbscript", "data", "blob", "about", "file":
		return ""
	case "":
		if r.base == "" {
			return ref
		}
	case "http", "https":
	default:
		return scheme + ref[len(scheme):]
	}
	if plain, ok := r.resolvePlain(ref); ok {
		return plain
	}
	return r.resolveFully(ref)
}

func (r *Resolver) resolveFully(ref string) string {
	if job.CheckURLLength(ref) != nil {
		return ""
	}
	parse := whatwg.Parse
	if r.base != "" {
		if r.parsed == nil {
			var err error
			if r.parsed, err = whatwg.Parse(r.base); err != nil {
				return ""
			}
		}
		parse = r.parsed.Parse
	}
	u, err := parse(ref)
	if err != nil {
		return ""
	}
	return u.Href(false)
}

// clean removes what the URL standard ignores: spaces and controls at the ends, tabs and line ends anywhere.
func clean(ref string) string {
	ref = strings.TrimFunc(ref, func(c rune) bool { return c <= ' ' })
	for _, ignored := range [...]string{"\n", "\t", "\r"} {
		ref = strings.ReplaceAll(ref, ignored, "")
	}
	return ref
}

func schemeOf(ref string) string {
	for i := range len(ref) {
		switch c := ref[i]; {
		case 'a' <= c|0x20 && c|0x20 <= 'z':
		case i > 0 && c == ':':
			return strings.ToLower(ref[:i])
		case i == 0 || (c < '0' || c > '9') && c != '+' && c != '-' && c != '.':
			return ""
		}
	}
	return ""
}

// IsWeb reports whether a resolved reference is one that sheaf could fetch, or is still relative.
func IsWeb(resolved string) bool {
	scheme := schemeOf(resolved)
	return resolved != "" && (scheme == "" || scheme == "http" || scheme == "https")
}
