package job

import (
	"encoding/binary"

	"github.com/zeebo/xxh3"
)

// A Format names one part of a result's content.
type Format string

// The formats that a user can ask for.
const (
	Markdown   Format = "markdown"
	HTML       Format = "html"
	Text       Format = "text"
	Links      Format = "links"
	Metadata   Format = "metadata"
	Screenshot Format = "screenshot"
)

// The parts that follow from other settings, or from the page.
const (
	Data   Format = "data"   // the fields of the extract setting
	Base64 Format = "base64" // a body that is neither text nor a PDF
)

// Shape holds the item settings that decide what content a page becomes.
type Shape struct {
	Formats     []Format `json:"formats"`
	MainContent bool     `json:"main_content"`
	Include     []string `json:"include_tags,omitempty"`
	Exclude     []string `json:"exclude_tags,omitempty"`
	Extract     Fields   `json:"extract,omitempty"`
	Require     string   `json:"require,omitempty"`
}

// Content is what a page became. A nil part is absent; an empty one is present and empty.
type Content struct {
	Markdown, HTML, Text  []byte // valid UTF-8
	Links, Metadata, Data []byte // compact JSON: an array of URLs, an object, an object
	Screenshot, Binary    []byte // raw bytes, which a result line carries in base64
}

// A PartKind says how a part's bytes are to be read.
type PartKind int

// The kinds of part.
const (
	TextPart PartKind = iota
	JSONPart
	BinaryPart
)

// A Part is one field of a Content, with its key in a result line.
type Part struct {
	Format Format
	Kind   PartKind
	Bytes  *[]byte
}

// PartCount is the number of parts that a Content can have.
const PartCount = 8

// Parts lists every field of c, absent ones too, in the order of a result line.
func (c *Content) Parts() [PartCount]Part {
	return [PartCount]Part{
		{Markdown, TextPart, &c.Markdown},
		{HTML, TextPart, &c.HTML},
		{Text, TextPart, &c.Text},
		{Links, JSONPart, &c.Links},
		{Metadata, JSONPart, &c.Metadata},
		{Data, JSONPart, &c.Data},
		{Screenshot, BinaryPart, &c.Screenshot},
		{Base64, BinaryPart, &c.Binary},
	}
}

// Present reports whether c has any part.
func (c *Content) Present() bool {
	for _, part := range c.Parts() {
		if *part.Bytes != nil {
			return true
		}
	}
	return false
}

// Size is the length of all parts together.
func (c *Content) Size() (size int64) {
	for _, part := range c.Parts() {
		size += int64(len(*part.Bytes))
	}
	return size
}

// Fingerprint identifies the content for finding changes: by the extracted data if there is any,
// else by all parts. It is stored, so its value for given content must never change.
func (c *Content) Fingerprint() int64 {
	if c.Data != nil {
		return int64(xxh3.Hash(c.Data))
	}
	var sums [8 * PartCount]byte
	for i, part := range c.Parts() {
		if *part.Bytes != nil {
			binary.LittleEndian.PutUint64(sums[8*i:], xxh3.Hash(*part.Bytes))
		}
	}
	return int64(xxh3.Hash(sums[:]))
}
