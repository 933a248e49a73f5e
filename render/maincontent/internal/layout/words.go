package layout

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"

	"github.com/sheaf/sheaf/render/dom"
)

// Ending is the sort of character that ends a block.
type Ending uint8

// The endings, ordered from least to most like prose.
const (
	EndsInSymbol Ending = iota
	EndsInDigit
	EndsInLetter
	EndsInEllipsis
	EndsInColon
	EndsInQuestion
	EndsInStop
)

// Words are hashed with FNV-1a. Markup starts from another seed, so the class "share" is not the word "share".
const (
	textSeed   = 2166136261
	markupSeed = 0x9e3779b9
	tagSeed    = 0x85ebca6b
	hashPrime  = 16777619

	// Utility-class frameworks put dozens of names on an element; the first few say what it is.
	maxMarkupTokens = 16
)

func mix(h, v uint32) uint32 {
	h = (h ^ v) * 0x9e3779b1
	return h ^ h>>15
}

// wordState is the word being read, which may go on in the next text node.
type wordState struct {
	hash  uint32
	runes int
}

func (r *reader) endWord() {
	if r.word.runes > 0 {
		r.Tokens = append(r.Tokens, r.word.hash|1)
		r.word.runes = 0
	}
}

func (r *reader) addLetter(c rune, last Ending) {
	if r.word.runes == 0 {
		r.word.hash = textSeed
		r.block.Words++
	}
	r.word.hash = (r.word.hash ^ uint32(c)) * hashPrime
	r.word.runes++
	r.block.Letters++
	r.block.Last = last
}

// scan adds text to the block being read.
func (r *reader) scan(text string) {
	for _, c := range text {
		switch {
		case 'a' <= c && c <= 'z':
			r.addLetter(c, EndsInLetter)
		case c <= ' ':
			r.endWord()
		case 'A' <= c && c <= 'Z':
			r.block.Capitals++
			r.addLetter(c|0x20, EndsInLetter)
		case '0' <= c && c <= '9':
			// Which digit it is says nothing about a block, and makes dates and prices unique words.
			r.block.Digits++
			r.addLetter('0', EndsInDigit)
		case c >= utf8.RuneSelf && (unicode.IsLetter(c) || unicode.IsMark(c) || unicode.IsDigit(c)):
			if unicode.IsUpper(c) {
				r.block.Capitals++
			}
			r.addLetter(unicode.ToLower(c), EndsInLetter)
			if n := unspacedWordLength(c); n > 0 && r.word.runes >= n {
				r.endWord()
			}
		default:
			r.endWord()
			r.block.addMark(c)
		}
	}
}

// unspacedWordLength is the usual length of a word in scripts that put no space between words, or else 0.
func unspacedWordLength(c rune) int {
	switch {
	case c < 0x0e00:
		return 0
	case unicode.In(c, unicode.Han, unicode.Hiragana, unicode.Katakana):
		return 2
	case unicode.In(c, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar):
		return 5
	}
	return 0
}

func (b *Counts) addMark(c rune) {
	switch c {
	case '.', '!', '。', '！', '।', '۔':
		if b.Last == EndsInStop || b.Last == EndsInEllipsis {
			b.Last = EndsInEllipsis
			return
		}
		b.Stops++
		b.Last = EndsInStop
	case '?', '？', '؟':
		b.Stops++
		b.Last = EndsInQuestion
	case ',', ';', '，', '、', '；', '،':
		b.Commas++
		b.Last = EndsInSymbol
	case ':', '：':
		b.Last = EndsInColon
	case '…':
		b.Last = EndsInEllipsis
	case '$', '€', '£', '¥', '￥', '₹', '₽', '₩':
		b.Prices++
		b.Last = EndsInSymbol
	case '"', '\'', ')', ']', '”', '’', '»', '」', '）', '\u00a0', '\u200b':
	default:
		b.Last = EndsInSymbol
	}
}

// addMarkup adds the tokens that describe an element: its tag, then the words of its class and other names.
func (p *Page) addMarkup(n *html.Node) Span {
	start := len(p.Tokens)
	p.Tokens = append(p.Tokens, hashOf(tagSeed, n.Data))
	p.addNames(dom.Attr(n, "class"))
	for _, a := range n.Attr {
		if a.Key == "id" || a.Key == "role" || a.Key == "itemprop" || a.Key == "aria-label" {
			p.addNames(a.Val)
		}
	}
	if strings.Contains(n.Data, "-") {
		p.addNames(n.Data)
	}
	return Span{int32(start), int32(len(p.Tokens))}
}

// addNames splits names such as "post-body" and "relatedItems" into words.
func (p *Page) addNames(names string) {
	limit := len(p.Tokens) + maxMarkupTokens
	for i := 0; i < len(names) && len(p.Tokens) < limit; {
		start, hash := i, uint32(markupSeed)
		for ; i < len(names) && names[i]-'A' < 26; i++ {
			hash = (hash ^ uint32(names[i]|0x20)) * hashPrime
		}
		for ; i < len(names) && names[i]-'a' < 26; i++ {
			hash = (hash ^ uint32(names[i])) * hashPrime
		}
		if i-start > 1 {
			p.Tokens = append(p.Tokens, hash|1)
		} else if i == start {
			i++
		}
	}
}

// addDistinct adds each of tokens once. It tells them apart by 16 bits, and may miss a few.
func (p *Page) addDistinct(tokens []uint32) Span {
	var seen [1 << 10]uint64
	start := len(p.Tokens)
	for _, token := range tokens {
		if word, bit := token>>22, uint64(1)<<(token>>1&63); seen[word]&bit == 0 {
			seen[word] |= bit
			p.Tokens = append(p.Tokens, token)
		}
	}
	return Span{int32(start), int32(len(p.Tokens))}
}

// NameToken returns the token of one lower-case word of a class or other name.
func NameToken(word string) uint32 { return hashOf(markupSeed, word) }

func hashOf(seed uint32, word string) uint32 {
	for i := range len(word) {
		seed = (seed ^ uint32(word[i])) * hashPrime
	}
	return seed | 1
}
