package dom

import (
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// ImageSource is the address of the image that an img shows once its scripts have run, or "".
func ImageSource(img *html.Node) string {
	for _, attr := range img.Attr {
		if IsLazySource(attr.Key) && IsAddress(attr.Val) {
			return attr.Val
		}
	}
	if src := Attr(img, "src"); IsAddress(src) {
		return src
	}
	if src := largestCandidate(img); src != "" {
		return src
	}
	if img.Parent != nil && img.Parent.DataAtom == atom.Picture {
		for n := img.PrevSibling; n != nil && n.DataAtom != atom.Img; n = n.PrevSibling {
			if src := largestCandidate(n); n.DataAtom == atom.Source && src != "" {
				return src
			}
		}
	}
	return ""
}

// IsLazySource reports whether lazy loaders keep an image's real address in the attribute.
func IsLazySource(key string) bool {
	switch key {
	case "data-src", "data-lazy-src", "data-original", "data-lazy", "data-lazyload", "data-delayed-url", "nitro-lazy-src":
		return true
	}
	return false
}

// IsSourceSet reports whether the attribute lists an image's addresses by size.
func IsSourceSet(key string) bool { return strings.HasSuffix(key, "srcset") }

// IsAddress tells an image's address from a placeholder: nothing, inline data, a flag, or a pattern to fill in.
func IsAddress(src string) bool {
	src = strings.TrimSpace(src)
	if len(src) >= len("data:") && strings.EqualFold(src[:len("data:")], "data:") {
		return false
	}
	return src != "" && src != "#" && src != "true" && src != "false" && src != "about:blank" && !strings.Contains(src, "{")
}

func largestCandidate(n *html.Node) (best string) {
	largest := -1.0
	for _, attr := range n.Attr {
		if !IsSourceSet(attr.Key) {
			continue
		}
		// An address may hold commas, so only a space ends it.
		for rest := attr.Val; rest != ""; {
			rest = strings.TrimLeft(rest, ", \t\n\f\r")
			end := strings.IndexAny(rest, " \t\n\f\r")
			if end < 0 {
				end = len(rest)
			}
			src, size := rest[:end], ""
			if rest = rest[end:]; !strings.HasSuffix(src, ",") {
				size, rest, _ = strings.Cut(rest, ",")
			}
			scale, _ := strconv.ParseFloat(strings.Trim(size, "wx \t\n\f\r"), 64)
			if scale > largest && IsAddress(src) {
				best, largest = strings.TrimRight(src, ","), scale
			}
		}
	}
	return best
}
