package job

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unicode/utf8"
)

// AppendQuoted appends text as a JSON string. Bytes that are not UTF-8 become U+FFFD. Besides what JSON
// demands, it escapes the characters that terminals obey and those at which some readers split lines.
func AppendQuoted(dst, text []byte) []byte {
	// Room is made a piece at a time, for the worst case of six bytes for each one.
	const piece = 4 << 10
	dst = append(slices.Grow(dst, len(text)+len(text)/8+2), '"')
	for len(text) > 0 {
		n := min(piece, len(text))
		dst = slices.Grow(dst, 6*n+16)
		read, written := escape(dst[len(dst):cap(dst)], text, n)
		dst, text = dst[:len(dst)+written], text[read:]
	}
	return append(dst, '"')
}

// escape writes the first n bytes of text to out, and a few more where that ends a word or a character.
func escape(out, text []byte, n int) (read, written int) {
	const (
		ones  = 0x0101010101010101
		highs = 0x8080808080808080
		hex   = "0123456789abcdef"
	)
	for read < n {
		if read+8 <= len(text) {
			// Copy eight bytes, and keep those before the first that is not plain ASCII.
			word := binary.LittleEndian.Uint64(text[read:])
			binary.LittleEndian.PutUint64(out[written:], word)
			special := (word | (word + ones) | (word - ' '*ones) | ((word ^ '"'*ones) - ones) | ((word ^ '\\'*ones) - ones)) & highs
			if special == 0 {
				read, written = read+8, written+8
				continue
			}
			plain := bits.TrailingZeros64(special) / 8
			read, written = read+plain, written+plain
		}
		c := text[read]
		if short := shortEscapes[c]; short != 0 {
			out[written], out[written+1] = '\\', short
			read, written = read+1, written+2
			continue
		}
		r, size := utf8.DecodeRune(text[read:])
		if r < ' ' || 0x7f <= r && r <= 0x9f || r == '\u2028' || r == '\u2029' || r == utf8.RuneError {
			written += copy(out[written:], []byte{'\\', 'u', hex[r>>12], hex[r>>8&15], hex[r>>4&15], hex[r&15]})
		} else {
			written += copy(out[written:], text[read:read+size])
		}
		read += size
	}
	return read, written
}

var shortEscapes = [256]byte{'"': '"', '\\': '\\', '\n': 'n', '\r': 'r', '\t': 't'}
