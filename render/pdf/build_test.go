package pdf

import (
	"bytes"
	"compress/zlib"
	"crypto/md5"
	"crypto/rc4"
	"fmt"
	"slices"
	"strings"
)

// sample describes a PDF for a test. Its fonts are /R, /B (bold), /M (monospaced) and /U, in which
// the letters A to E stand for characters outside Latin-1.
type sample struct {
	pages        []string // content streams
	title        string
	encrypted    bool
	userPassword string
	form         string // the content of the form /X
}

// show draws text with its baseline y points below the top of the page.
func show(font string, size, x, y int, text string) string {
	return fmt.Sprintf("BT /%s %d Tf %d %d Td (%s) Tj ET\n", font, size, x, 792-y, text)
}

// column draws lines of body text.
func column(x, y int, lines ...string) string {
	var out strings.Builder
	for i, text := range lines {
		out.WriteString(show("R", 10, x, y+12*i, text))
	}
	return out.String()
}

const toUnicode = `/CIDInit /ProcSet findresource begin 12 dict begin begincmap 1 begincodespacerange <00> <FF> endcodespacerange
5 beginbfchar <41> <FB01> <42> <6E2F> <43> <0416> <44> <D83DDE00> <45> <753A> endbfchar endcmap end end`

func (s sample) bytes() []byte {
	var objects []string
	add := func(format string, args ...any) int {
		objects = append(objects, fmt.Sprintf(format, args...))
		return len(objects)
	}
	lock, key := s.security()
	stream := func(entries, content string) int {
		var packed bytes.Buffer
		z := zlib.NewWriter(&packed)
		_, _ = z.Write([]byte(content))
		z.Close()
		data := packed.Bytes()
		if s.encrypted {
			data = crypt(digest(key, []byte{byte(len(objects) + 1), 0, 0, 0, 0})[:10], data)
		}
		return add("<< %s /Filter /FlateDecode /Length %d >>\nstream\n%s\nendstream", entries, len(data), data)
	}
	add("<< /Type /Catalog /Pages 2 0 R >>")
	add("the page tree, once its pages are known")
	add("<< /Title (%s) /Author <FEFF005A006F00EB> >>", s.title)
	font := func(name string) string {
		return "<< /Type /Font /Subtype /Type1 /Encoding /WinAnsiEncoding /BaseFont /" + name + " >>"
	}
	resources := add("<< /Font << /R %s /B %s /M %s /U %s >> /XObject << /X 6 0 R >> >>",
		font("Helvetica"), font("Helvetica-Bold"), font("Courier"), font("Times-Roman /ToUnicode 5 0 R"))
	stream("", toUnicode)
	stream("/Subtype /Form /BBox [0 0 612 792] /Resources 4 0 R", s.form)
	var kids string
	for _, content := range s.pages {
		page := add("<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Resources %d 0 R /Contents %d 0 R >>", resources, stream("", content))
		kids += fmt.Sprintf("%d 0 R ", page)
	}
	objects[1] = fmt.Sprintf("<< /Type /Pages /Kids [%s] /Count %d >>", kids, len(s.pages))

	out := []byte("%PDF-1.4\n")
	index := fmt.Sprintf("xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, object := range objects {
		index += fmt.Sprintf("%010d 00000 n \n", len(out))
		out = fmt.Appendf(out, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(out, "%strailer\n<< /Size %d /Root 1 0 R /Info 3 0 R %s >>\nstartxref\n%d\n%%%%EOF\n", index, len(objects)+1, lock, len(out))
}

// security returns the trailer's entries and the file key for revision 2 of the standard security handler.
func (s sample) security() (entries string, key []byte) {
	if !s.encrypted {
		return "", nil
	}
	const padding = "\x28\xbf\x4e\x5e\x4e\x75\x8a\x41\x64\x00\x4e\x56\xff\xfa\x01\x08\x2e\x2e\x00\xb6\xd0\x68\x3e\x80\x2f\x0c\xa9\xfe\x64\x53\x69\x7a"
	pad := func(password string) []byte { return []byte(password + padding)[:32] }
	owner := crypt(digest(pad("owner"))[:5], pad(s.userPassword))
	key = digest(pad(s.userPassword), owner, []byte{0xc0, 0xff, 0xff, 0xff}, []byte("id"))[:5]
	return fmt.Sprintf("/ID [(id) (id)] /Encrypt << /Filter /Standard /V 1 /R 2 /P -64 /O <%x> /U <%x> >>", owner, crypt(key, pad(""))), key
}

func digest(parts ...[]byte) []byte {
	sum := md5.Sum(slices.Concat(parts...))
	return sum[:]
}

func crypt(key, data []byte) []byte {
	cipher, _ := rc4.NewCipher(key)
	out := make([]byte, len(data))
	cipher.XORKeyStream(out, data)
	return out
}
