package job

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxSeq is the highest place in a job's input.
const MaxSeq = 1<<32 - 1

// An Item is one entry of a job's input.
type Item struct {
	Seq        int64
	URL        string // as given, with a scheme
	Host       string
	ExternalID string
	Meta       []byte // compact JSON that comes back unchanged
	Overrides  string // the item's own settings: a JSON object, or empty
	Policy     Policy
	Problem    string // why the entry cannot be fetched; such an item ends as skipped
	Attempts   int    // made before the last retry command
	Baseline   Baseline

	// These two are not stored.
	Place      Place
	Discovered bool // sheaf found it in a sitemap that it fetched
}

// A Baseline is what an earlier job knew of an item's URL.
type Baseline struct {
	Fingerprint int64
	Result      int64 // the store's id of the earlier result; 0 when the URL is new
}

// A Place is where in the input an entry stands.
type Place struct {
	Source string
	Line   int
}

func (p Place) String() string {
	if p.Line == 0 {
		return p.Source
	}
	return p.Source + ":" + strconv.Itoa(p.Line)
}

// A Policy says which addresses an item may reach. It follows from who added the item.
type Policy int

// The policies. Their numbers are stored.
const (
	// Named is a URL that the user gave. It may be anywhere, but a public page may not lead to a private one.
	Named Policy = iota
	// Public is a URL that someone else chose, such as the author of a public sitemap.
	Public
)

// NewItem reads a URL as a browser's address bar does. If it cannot be fetched, the item's Problem says why.
func NewItem(typed string) Item {
	item := Item{URL: strings.TrimFunc(typed, IsBlank)}
	full, u, err := parseTyped(item.URL)
	if err != nil {
		item.URL = strings.ToValidUTF8(item.URL[:min(len(item.URL), MaxURLBytes)], "\ufffd")
		item.Problem = err.Error()
		return item
	}
	item.URL, item.Host = full, u.Host
	return item
}

// ProblemCode is the code for the item's Problem. That of a selector or a field starts with its setting's key.
func (i *Item) ProblemCode() Code {
	switch key, _, _ := strings.Cut(i.Problem, ": "); key {
	case "extract", "include_tags", "exclude_tags", "require", "wait_for":
		return CodeInvalidRules
	}
	return CodeInvalidURL
}

// ParseTyped reads a URL as NewItem does.
func ParseTyped(typed string) (URL, error) {
	_, u, err := parseTyped(strings.TrimFunc(typed, IsBlank))
	return u, err
}

// IsBlank reports whether r is white space, or one of the invisible marks that come along with pasted text.
func IsBlank(r rune) bool {
	return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' || r == '\u200e' || r == '\u200f'
}

// ErrNotUTF8 is the problem of text that was saved in another encoding.
var ErrNotUTF8 = errors.New("the text is not UTF-8; save it as UTF-8, or name its encoding with --encoding (such as windows-1252)")

func parseTyped(typed string) (full string, u URL, err error) {
	if u, ok := parsePlainURL(typed); ok && CheckURLLength(typed) == nil {
		return typed, u, nil
	}
	switch {
	case typed == "":
		return "", u, errors.New("the URL is empty")
	case strings.ContainsRune(typed, utf8.RuneError):
		return "", u, ErrNotUTF8
	case strings.ContainsFunc(typed, unicode.IsControl):
		return "", u, errors.New("the URL holds a tab or another control character")
	case holdsTwoURLs(typed):
		return "", u, errors.New("there is more than one URL here; give each its own line")
	case hasScheme(typed):
		u, err = ParseURL(typed)
		full = typed
	default:
		full = "https://" + strings.TrimPrefix(typed, "//")
		u, err = ParseURL(full)
		if len(full) <= MaxURLBytes && (err != nil || u.User != nil || !looksLikeHost(full[len("https://"):], u)) {
			err = errors.New("not a URL")
		}
	}
	if err == nil && strings.ContainsAny(u.Host, `,;"'(){}!$&*+=`) {
		err = fmt.Errorf("%q is not a host name", u.Host)
	}
	if err == nil && u.User.Username() == Masked {
		err = errors.New("the credentials of this URL were masked in a result line; \"sheaf retry\" still has them")
	}
	return full, u, err
}

func holdsTwoURLs(typed string) bool {
	first, _, _ := strings.Cut(typed, " ")
	return strings.ContainsAny(first, "./") && (strings.Contains(typed, " http://") || strings.Contains(typed, " https://"))
}

// hasScheme tells "mailto:a" and "https://a" from "localhost:8080/a".
func hasScheme(typed string) bool {
	name, rest, found := strings.Cut(typed, ":")
	if !found || name == "" || strings.ContainsAny(name, "/?#[ ") || strings.HasPrefix(rest, " ") {
		return false
	}
	port := rest[:strings.IndexAny(rest+"/", "/?#")]
	_, err := strconv.ParseUint(port, 10, 16)
	return err != nil
}

// looksLikeHost reports whether text with no scheme starts with a host, and not with a word, a number or a path.
func looksLikeHost(typed string, u URL) bool {
	if strings.IndexAny(typed, `/\.`) == 0 {
		return false
	}
	name := strings.TrimSuffix(u.Hostname(), ".")
	if last := name[strings.LastIndexByte(name, '.')+1:]; last != "" && last[0] <= '9' && u.Host[0] != '[' {
		return strings.HasPrefix(typed, name) // "19.99" parses as an IPv4 address too
	}
	return name == "localhost" || strings.Contains(name, ".") || strings.Contains(u.Host, ":")
}

// Page names the page that the item asks for, the same for every way to spell its URL.
// It keeps the fragment, by which an app can choose what to show.
func (i *Item) Page() string {
	u, err := ParseURL(i.URL)
	if err != nil {
		return i.URL
	}
	if _, fragment, _ := strings.Cut(i.URL, "#"); fragment != "" {
		return u.String() + "#" + fragment
	}
	return u.String()
}

// Size is about the number of bytes that the item holds in memory.
func (i *Item) Size() int {
	const fixed = 200
	return fixed + len(i.URL) + len(i.ExternalID) + len(i.Meta) + len(i.Overrides) + len(i.Problem)
}
