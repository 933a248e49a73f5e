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
	dst = append(slices.Grow(dst, len(text)+len(text)/8+2), '"')
	for len(text) > 0 {
		var w *window
		if len(text) >= len(w) {
			w = (*window)(text)
		} else {
			w = new(window)
			copy(w[:], text)
		}
		// Each byte can become six, and the last copy overshoots.
		dst = slices.Grow(dst, 6*len(w))
		read, written := w.escape((*[6 * len(w)]byte)(dst[len(dst):cap(dst)]), min(block, len(text)))
		dst, text = dst[:len(dst)+written], text[read:]
	}
	return append(dst, '"')
}

// One byte in sixteen of a page needs escaping, at places that the processor cannot predict. Finding those of a whole
// block at once, and copying a fixed length after each, takes three fifths of the time of stopping at each one.
const block = 64

// A window is a block, and enough after it to copy a whole block from any place in it.
type window [2 * block]byte

// escape writes the first n bytes to out, and up to three more where those end a character.
func (w *window) escape(out *[6 * 2 * block]byte, n int) (read, written int) {
	marks := w.suspects(0) | w.suspects(1) | w.suspects(2) | w.suspects(3) | w.suspects(4) | w.suspects(5) | w.suspects(6) | w.suspects(7)
	marks &= 1<<uint(n) - 1
	copyBlock((*[block]byte)(out[:]), (*[block]byte)(w[:]))
	for ; marks != 0; marks &= marks - 1 {
		at := bits.TrailingZeros64(marks) & (block - 1)
		to := (written + at - read) & 511 // the masks spare bounds checks
		if short := shortEscapes[w[at]]; short != 0 {
			out[to], out[to+1] = '\\', short
			read, written = at+1, to+2
		} else {
			r, size := utf8.DecodeRune(w[at:])
			marks &^= (1<<size - 2) << at
			if ' ' <= r && r < 0x7f || r > 0x9f && r != '\u2028' && r != '\u2029' && r != utf8.RuneError {
				if at+size > n {
					return at + size, to + copy(out[to:], w[at:at+size])
				}
				continue
			}
			const hex = "0123456789abcdef"
			*(*[6]byte)(out[to:]) = [6]byte{'\\', 'u', hex[r>>12&15], hex[r>>8&15], hex[r>>4&15], hex[r&15]}
			if read, written = at+size, to+6; read >= n {
				return read, written
			}
		}
		copyBlock((*[block]byte)(out[written&511:]), (*[block]byte)(w[read&127:]))
	}
	return n, written + n - read
}

// suspects gives a bit for each byte of the block's ith word that is not plain ASCII. It may mark a plain one after that.
func (w *window) suspects(i int) uint64 {
	const ones = 0x0101010101010101
	word := binary.LittleEndian.Uint64(w[8*i:])
	// Flipping one bit puts the quote straight after the control characters, so that one subtraction finds both.
	high := ((word + ones) | ((word ^ 2*ones) - 0x21*ones) | ((word ^ '\\'*ones) - ones)) & (0x80 * ones)
	return high * 0x0002040810204081 >> 56 << (8 * i)
}

var shortEscapes = [256]byte{'"': '"', '\\': '\\', '\n': 'n', '\r': 'r', '\t': 't'}

// copyBlock is four moves, where one assignment would be a call.
func copyBlock(to, from *[block]byte) {
	type quarter = [block / 4]byte
	*(*quarter)(to[0:]) = *(*quarter)(from[0:])
	*(*quarter)(to[16:]) = *(*quarter)(from[16:])
	*(*quarter)(to[32:]) = *(*quarter)(from[32:])
	*(*quarter)(to[48:]) = *(*quarter)(from[48:])
}
