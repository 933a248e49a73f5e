package render

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strings"
	"unicode/utf8"
)

// A kind is a way to read a body.
type kind uint8

const (
	htmlKind kind = iota
	xhtmlKind
	plainKind // JSON, XML, CSV and any other text
	pdfKind
	binaryKind
)

// kindOf goes by the Content-Type, unless that is missing, or the body is plainly something else:
// scripts that serve a file or JSON often leave their server's default of text/html.
func kindOf(page Page) kind {
	media, _, _ := strings.Cut(page.ContentType, ";")
	media = strings.ToLower(strings.TrimSpace(media))
	start := bytes.TrimLeft(bytes.TrimPrefix(page.Body, []byte("\ufeff")), " \t\r\n\f")
	switch {
	case bytes.HasPrefix(start, []byte("%PDF-")):
		return pdfKind
	case media == "application/xhtml+xml":
		return xhtmlKind
	case media == "text/html":
		switch {
		case len(start) == 0 || start[0] == '<':
		case (start[0] == '{' || start[0] == '[') && json.Valid(start):
			return plainKind
		case isBinary(page):
			return binaryKind
		}
		return htmlKind
	case isTextType(media):
		if isBinary(page) {
			return binaryKind
		}
		return plainKind
	case media == "application/pdf" && bytes.Contains(start[:min(len(start), 1024)], []byte("%PDF-")):
		return pdfKind
	case strings.Contains(media, "/") && media != "application/octet-stream" && media != "binary/octet-stream" && media != "application/pdf":
		return binaryKind
	}
	return sniff(page, start, media)
}

func sniff(page Page, start []byte, media string) kind {
	switch {
	case isBinary(page):
		return binaryKind
	case bytes.HasPrefix(start, []byte("<?xml")):
		if bytes.Contains(start[:min(len(start), 1024)], []byte("<html")) {
			return xhtmlKind
		}
		return plainKind
	case bytes.HasPrefix(start, []byte("<")) && !bytes.HasPrefix(start, []byte("<svg")),
		bytes.HasPrefix(page.Body, []byte("\xff\xfe<\x00")), bytes.HasPrefix(page.Body, []byte("\xfe\xff\x00<")):
		return htmlKind
	case strings.Contains(media, "/") && !isCleanText(page.Body):
		return binaryKind // a download must come whole, which decoding it as text would not promise
	}
	return plainKind
}

func isTextType(media string) bool {
	switch strings.TrimPrefix(strings.TrimPrefix(media, "application/"), "x-") {
	case "json", "jsonl", "ndjson", "xml", "javascript", "ecmascript", "yaml", "toml", "csv", "sql", "sh", "www-form-urlencoded":
		return true
	}
	return strings.HasPrefix(media, "text/") || strings.HasSuffix(media, "+json") || strings.HasSuffix(media, "+xml")
}

// isBinary asks for control bytes as well as a signature, since a text may well start with "BM" or "ID3".
func isBinary(page Page) bool {
	head := page.Body[:min(len(page.Body), 512)]
	controls := 0
	for _, c := range head {
		if c < '\t' || '\r' < c && c < ' ' && c != 0x1b {
			controls++
		}
	}
	if controls == 0 || strings.Contains(strings.ToLower(page.ContentType), "utf-16") {
		return false
	}
	sniffed := http.DetectContentType(head)
	return !strings.HasPrefix(sniffed, "text/") && (sniffed != "application/octet-stream" || controls > len(head)/32)
}

func isCleanText(body []byte) bool { return utf8.Valid(body) && bytes.IndexByte(body, 0) < 0 }
