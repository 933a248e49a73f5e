package pdf

import (
	"strings"
	"unicode"
	"unicode/utf16"

	"golang.org/x/text/unicode/norm"
)

// spell makes text of PDFium's characters, which may be UTF-16 halves, ligatures or control codes.
func spell(chars []rune) string {
	var text strings.Builder
	for i := 0; i < len(chars); i++ {
		switch c := chars[i]; {
		case utf16.IsSurrogate(c) && i+1 < len(chars) && utf16.IsSurrogate(chars[i+1]):
			text.WriteRune(utf16.DecodeRune(c, chars[i+1]))
			i++
		case c == brokenWord, c == '\u00ad':
			text.WriteByte('-')
		case unicode.IsControl(c), c == 0xfffe, c == 0xffff:
			text.WriteRune(unicode.ReplacementChar)
		case 0xfb00 <= c && c <= 0xfdff, 0xfe70 <= c && c <= 0xfefc, 0x2f00 <= c && c <= 0x2fd5:
			// Ligatures, the joined shapes of Arabic, and radicals that share a glyph with an ideograph.
			text.WriteString(norm.NFKC.String(string(c)))
		case combining(c) != 0 && i+1 < len(chars) && unicode.Is(unicode.Latin, chars[i+1]):
			// TeX draws "é" as an accent and then a letter, and "í" on a dotless i.
			letter := strings.Replace(string(chars[i+1]), "ı", "i", 1)
			if joined := []rune(norm.NFC.String(letter + string(combining(c)))); len(joined) == 1 && (c != '´' || isVowel(letter)) {
				c = joined[0]
				i++
			}
			text.WriteRune(c)
		default:
			text.WriteRune(c)
		}
	}
	return norm.NFC.String(text.String())
}

// isVowel keeps "it´s", where the accent stands for an apostrophe, from becoming "itś".
func isVowel(letter string) bool { return strings.ContainsAny(letter, "aeiouyAEIOUY") }

// combining returns the combining form of a spacing accent, or 0.
func combining(c rune) rune {
	switch c {
	case '´':
		return '\u0301'
	case 'ˆ':
		return '\u0302'
	case '˜':
		return '\u0303'
	case '¨':
		return '\u0308'
	case '˚':
		return '\u030a'
	case 'ˇ':
		return '\u030c'
	case '¸':
		return '\u0327'
	}
	return 0
}
