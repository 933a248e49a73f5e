package pdf

import (
	"errors"
	"fmt"
	"unicode"

	"github.com/klippa-app/go-pdfium"
	pdfiumerrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"

	"github.com/sheaf/sheaf/render/dom"
)

// file is what PDFium finds in a PDF.
type file struct {
	title, author            string
	pages                    [][]line // in the order drawn
	characters, letters      int      // with and without spaces
	scanned, broken, garbled []int    // page indexes
}

// errCrashed stands for any fault inside the sandbox. Running out of memory looks the same as the rest.
var errCrashed = fmt.Errorf("%w, or needs more than %d MB of memory", ErrDamaged, maxMemory>>20)

func read(body []byte, limit limits) (*file, error) {
	f := &file{}
	return f, inSandbox(limit.time, func(engine pdfium.Pdfium) error {
		opened, err := engine.OpenDocument(&requests.OpenDocument{File: &body})
		switch {
		case errors.Is(err, pdfiumerrors.ErrPassword), errors.Is(err, pdfiumerrors.ErrSecurity):
			return ErrLocked
		case errors.Is(err, pdfiumerrors.ErrFormat):
			return ErrDamaged
		case err != nil:
			return errCrashed
		}
		count, err := engine.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
		if err != nil || count.PageCount == 0 {
			return ErrDamaged
		}
		if count.PageCount > limit.pages {
			return fmt.Errorf("%w: it has more than %d pages", ErrTooLarge, limit.pages)
		}
		f.title, f.author = property(engine, opened.Document, "Title"), property(engine, opened.Document, "Author")
		f.pages = make([][]line, count.PageCount)
		for index := range f.pages {
			page := requests.Page{ByIndex: &requests.PageByIndex{Document: opened.Document, Index: index}}
			if err := f.readPage(engine, page, limit); err != nil {
				return err
			}
		}
		return nil
	})
}

// property is an entry of the document's information dictionary, on one line, or "".
func property(engine pdfium.Pdfium, doc references.FPDF_DOCUMENT, name string) string {
	entry, err := engine.FPDF_GetMetaText(&requests.FPDF_GetMetaText{Document: doc, Tag: name})
	if err != nil {
		return ""
	}
	return dom.Collapse(entry.Value, func(c rune) bool { return unicode.IsSpace(c) || unicode.IsControl(c) })
}

func (f *file) readPage(engine pdfium.Pdfium, page requests.Page, limit limits) error {
	index := page.ByIndex.Index
	loaded, err := engine.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: page})
	if errors.Is(err, pdfiumerrors.ErrPage) {
		f.broken = append(f.broken, index)
		return nil
	} else if err != nil {
		return errCrashed
	}
	text := textPage{engine: engine, ref: loaded.TextPage}
	count := text.count()
	if f.characters += count; f.characters > limit.characters {
		return fmt.Errorf("%w: it has more than %d characters", ErrTooLarge, limit.characters)
	}
	lines, unmapped := text.lines(count)
	if _, err := engine.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: text.ref}); err != nil || text.failed {
		return errCrashed
	}
	f.pages[index] = lines
	box, err := engine.FPDF_GetPageBoundingBox(&requests.FPDF_GetPageBoundingBox{Page: page})
	if err != nil {
		return errCrashed
	}
	for i := range lines {
		l := &lines[i]
		_, top := upright(box.Rect.Left, box.Rect.Top, l.turns)
		_, bottom := upright(box.Rect.Right, box.Rect.Bottom, l.turns)
		l.marginal = abs(l.baseline-(top+bottom)/2) > 0.4*abs(bottom-top)
		f.letters += l.letters()
	}
	if 2*unmapped > len(lines) {
		f.garbled = append(f.garbled, index)
	}
	if len(lines) == 0 {
		objects, err := engine.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: page})
		if err != nil {
			return errCrashed
		}
		if objects.Count > 0 {
			f.scanned = append(f.scanned, index)
		}
	}
	return nil
}
