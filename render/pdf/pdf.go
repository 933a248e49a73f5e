// Package pdf converts a PDF to Markdown and plain text.
//
// PDFium, compiled to WebAssembly, reads the file in a sandbox with no files and no network.
// This package turns the words that it finds into paragraphs, headings, lists, code and tables.
package pdf

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/sheaf/sheaf/render/markdown"
)

// Document is a converted PDF.
type Document struct {
	Markdown, Text []byte
	Title, Author  string
	Warnings       []string
}

// The reasons that Convert gives no document. Their text is meant for users.
var (
	ErrNoText   = errors.New("the PDF has no text: it is scanned or blank, and needs OCR")
	ErrLocked   = errors.New("the PDF is locked: it cannot be opened without its password")
	ErrDamaged  = errors.New("the PDF is damaged and cannot be read")
	ErrTooLarge = errors.New("the PDF is too large to convert")
)

// limits bound what one file may cost.
type limits struct {
	time              time.Duration
	pages, characters int
	words, cells      int // a line with no wide gap is one cell
}

// maxPageCharacters is ten times what a newspaper's page holds.
const maxPageCharacters = 500_000

// limitsFor allows a file of size bytes several times what dense text of that size needs.
func limitsFor(size int) limits {
	return limits{
		time:       min(30*time.Second+time.Duration(size)*15*time.Second/(1<<20), 5*time.Minute).Round(time.Second),
		pages:      20_000,
		characters: 20_000_000,
		words:      2_500_000,
		cells:      600_000,
	}
}

// Convert reads a PDF. It is safe for concurrent use. The first call of a process loads PDFium.
// If ctx ends first, the error is its cause.
func Convert(ctx context.Context, body []byte) (Document, error) {
	return convert(ctx, body, limitsFor(len(body)))
}

func convert(ctx context.Context, body []byte, limit limits) (Document, error) {
	file, err := read(ctx, body, limit)
	if err != nil {
		return Document{}, err
	}
	if file.letters == 0 && len(file.broken) > 0 {
		return Document{}, ErrDamaged
	}
	if file.letters == 0 {
		return Document{}, ErrNoText
	}
	doc := Document{Title: file.title, Author: file.author, Warnings: file.warnings()}
	if doc.Markdown, doc.Text, err = write(file.pages); err != nil {
		return Document{}, fmt.Errorf("%w: %w", ErrTooLarge, err)
	}
	return doc, nil
}

// write lays out the lines of each page, as they were drawn.
func write(pages [][]line) (asMarkdown, asText []byte, err error) {
	for i := range pages {
		pages[i] = inReadingOrder(pages[i])
	}
	dropRunningLines(pages)
	tree, writer := compose(pages), markdown.New()
	if asMarkdown, err = writer.Append(nil, tree, markdown.Markdown, nil); err == nil {
		asText, err = writer.Append(nil, tree, markdown.Text, nil)
	}
	return asMarkdown, asText, err
}

func (f *file) warnings() []string {
	var warnings []string
	if len(f.scanned) > 0 {
		warnings = append(warnings, fmt.Sprintf("the PDF has only pictures, perhaps scans, on %s", pageList(f.scanned)))
	}
	if len(f.broken) > 0 {
		warnings = append(warnings, fmt.Sprintf("the PDF is damaged: %s could not be read", pageList(f.broken)))
	}
	if len(f.garbled) > 0 {
		warnings = append(warnings, fmt.Sprintf(
			"the PDF's fonts do not say which characters they draw: the text of %s may be garbled", pageList(f.garbled)))
	}
	return warnings
}

// pageList names the first few of some pages.
func pageList(pages []int) string {
	const named = 10
	var numbers []string
	for _, page := range pages[:min(len(pages), named)] {
		numbers = append(numbers, strconv.Itoa(page+1))
	}
	list := strings.Join(numbers, ", ")
	switch {
	case len(pages) == 1:
		return "page " + list
	case len(pages) > named:
		return fmt.Sprintf("pages %s and %d more", list, len(pages)-named)
	}
	return "pages " + list
}
