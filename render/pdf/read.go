package pdf

import (
	"context"
	"fmt"
	"unicode"

	encodings "golang.org/x/text/encoding/unicode"

	"github.com/sheaf/sheaf/render/dom"
)

// file is what PDFium finds in a PDF.
type file struct {
	title, author            string
	pages                    [][]line // in the order drawn
	characters, letters      int      // with and without spaces
	words, cells             int
	scanned, broken, garbled []int // page indexes
}

// What FPDF_GetLastError gives for a wrong password, and for a cipher that PDFium does not know.
const errPassword, errSecurity = 4, 5

func read(ctx context.Context, body []byte, limit limits) (*file, error) {
	f := &file{}
	return f, inSandbox(ctx, len(body), limit.time, func(e *engine) error {
		doc := e.pointer("FPDF_LoadMemDocument", e.put(body), uint64(len(body)), 0)
		if doc == 0 {
			if cause := e.number("FPDF_GetLastError"); cause == errPassword || cause == errSecurity {
				return ErrLocked
			}
			return ErrDamaged
		}
		count := e.number("FPDF_GetPageCount", doc)
		if count <= 0 {
			return ErrDamaged
		}
		if count > limit.pages {
			return tooMany(limit.pages, "pages")
		}
		f.title, f.author = property(e, doc, "Title"), property(e, doc, "Author")
		f.pages = make([][]line, count)
		for index := 0; index < count && !e.failed; index++ {
			if err := f.readPage(e, doc, index, limit); err != nil {
				return err
			}
		}
		return nil
	})
}

func tooMany(limit int, things string) error {
	return fmt.Errorf("%w: it has more than %d %s", ErrTooLarge, limit, things)
}

// property is an entry of the document's information dictionary, on one line, or "".
func property(e *engine, doc uint64, name string) string {
	const room = 64 << 10
	buffer := e.allocate(room)
	size := e.number("FPDF_GetMetaText", doc, e.put([]byte(name+"\x00")), buffer, room)
	if size <= 0 || size > room {
		return ""
	}
	text, _ := encodings.UTF16(encodings.LittleEndian, encodings.IgnoreBOM).NewDecoder().Bytes(e.bytes(buffer, size)) // it replaces what it cannot read
	return dom.Collapse(string(text), func(c rune) bool { return unicode.IsSpace(c) || unicode.IsControl(c) })
}

func (f *file) readPage(e *engine, doc uint64, index int, limit limits) error {
	page := e.pointer("FPDF_LoadPage", doc, uint64(index))
	if page == 0 {
		f.broken = append(f.broken, index)
		return nil
	}
	defer e.call("FPDF_ClosePage", page)
	text := textPage{e, e.pointer("FPDFText_LoadPage", page)}
	defer e.call("FPDFText_ClosePage", text.handle)
	count := max(e.number("FPDFText_CountChars", text.handle), 0)
	if f.characters += count; f.characters > limit.characters {
		return tooMany(limit.characters, "characters")
	} else if count > maxPageCharacters {
		return tooMany(maxPageCharacters, "characters on one page")
	}
	lines, unmapped := text.lines(count)
	f.pages[index] = lines
	box := e.floats("FPDF_GetPageBoundingBox", page)
	for i := range lines {
		l := &lines[i]
		_, top := upright(box[0], box[1], l.turns)
		_, bottom := upright(box[2], box[3], l.turns)
		l.marginal = abs(l.baseline-(top+bottom)/2) > 0.4*abs(bottom-top)
		f.letters, f.words, f.cells = f.letters+l.letters(), f.words+len(l.words), f.cells+len(l.cells())
	}
	switch {
	case f.words > limit.words:
		return tooMany(limit.words, "words")
	case f.cells > limit.cells:
		return tooMany(limit.cells, "lines and cells")
	case 2*unmapped > len(lines):
		f.garbled = append(f.garbled, index)
	case len(lines) == 0 && e.number("FPDFPage_CountObjects", page) > 0:
		f.scanned = append(f.scanned, index)
	}
	return nil
}
