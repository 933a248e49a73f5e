// Package charset turns the bytes of a text into UTF-8.
package charset

import (
	"bytes"
	"strings"
	"unicode/utf8"

	fastutf8 "github.com/segmentio/asm/utf8" // ten times as fast on text that is not in Latin letters
	"golang.org/x/net/html/atom"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/sheaf/sheaf/render/dom"
)

// Decode returns body as valid UTF-8 with no byte order mark, and whether any bytes had to be replaced.
// A body that needs no change is returned itself.
//
// A byte order mark decides first, then contentType, then the body being valid UTF-8, then the body's own
// declaration; the last resort is windows-1252. Servers send ISO-8859-1 and UTF-8 by default, whatever they
// serve, so those two yield to bytes that contradict them.
func Decode(body []byte, contentType string) (text []byte, damaged bool) {
	if rest, found := bytes.CutPrefix(body, []byte("\xef\xbb\xbf")); found {
		if fastutf8.Valid(rest) {
			return rest, false
		}
		return decode(unicode.UTF8, rest)
	}
	if bytes.HasPrefix(body, []byte("\xff\xfe")) || bytes.HasPrefix(body, []byte("\xfe\xff")) {
		return decode(unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM), body)
	}
	sent := lookup(parameter(contentType, "charset"))
	if sent != nil && sent != unicode.UTF8 && sent != charmap.Windows1252 {
		return decode(sent, body)
	}
	valid := fastutf8.Valid(body)
	// ISO-2022-JP is all ASCII, and shows only by its escape sequences.
	if valid && (sent != nil || !bytes.Contains(body, []byte("\x1b$"))) {
		return body, false
	}
	if !valid && sent != charmap.Windows1252 && isDamagedUTF8(body) {
		return decode(unicode.UTF8, body)
	}
	if own := declared(body); own != nil && own != unicode.UTF8 {
		return decode(own, body)
	}
	if valid {
		return body, false
	}
	return decode(charmap.Windows1252, body)
}

func decode(from encoding.Encoding, body []byte) ([]byte, bool) {
	text, _ := from.NewDecoder().Bytes(body) // decoders replace what they cannot read
	if bytes.Equal(text, body) {
		return body, false
	}
	return text, bytes.ContainsRune(text, '\uFFFD')
}

// isDamagedUTF8 tells UTF-8 with stray bytes, or cut short, from another encoding. Text in the
// double-byte encodings forms some UTF-8 sequences by chance, but far more that are invalid.
func isDamagedUTF8(body []byte) bool {
	good, bad := 0, 0
	for i := 0; i < len(body); i++ {
		if body[i] < utf8.RuneSelf {
			continue
		}
		if _, size := utf8.DecodeRune(body[i:]); size > 1 {
			good++
			i += size - 1
		} else {
			bad++
		}
	}
	return good >= bad
}

// declared finds the encoding that an XML declaration or a meta tag names, however late it comes.
func declared(body []byte) encoding.Encoding {
	lexer := dom.NewLexer(body)
	for lexer.Next() {
		var label string
		switch {
		case lexer.Kind == dom.Comment && strings.HasPrefix(lexer.Raw(), "<?xml"):
			label = parameter(lexer.Raw(), "encoding")
		case lexer.Kind == dom.StartTag && lexer.Atom == atom.Meta:
			label = lexer.Get("charset")
			if label == "" && strings.EqualFold(lexer.Get("http-equiv"), "content-type") {
				label = parameter(lexer.Get("content"), "charset")
			}
		}
		if found := lookup(label); found != nil {
			// A declaration that could be read as ASCII is not in UTF-16.
			if name, _ := htmlindex.Name(found); strings.HasPrefix(name, "utf-16") {
				return unicode.UTF8
			}
			return found
		}
	}
	return nil
}

func lookup(label string) encoding.Encoding {
	if label == "" {
		return nil
	}
	found, err := htmlindex.Get(label)
	if err != nil || found == encoding.Replacement { // which would turn the whole page into one U+FFFD
		return nil
	}
	return found
}

// parameter reads name=value out of text. mime.ParseMediaType refuses many headers that browsers read.
func parameter(text, name string) string {
	_, rest, _ := strings.Cut(strings.ToLower(text), name)
	rest, found := strings.CutPrefix(strings.TrimSpace(rest), "=")
	if !found {
		return ""
	}
	rest = strings.TrimLeft(rest, "\"' \t")
	if end := strings.IndexAny(rest, "\"'; \t,"); end >= 0 {
		return rest[:end]
	}
	return rest
}
