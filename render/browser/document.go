package browser

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/fetcher"
)

// isPage reports whether an answer is HTML that a browser would show.
func isPage(answer fetcher.Answer, mediaType string, body []byte) bool {
	if answer.Status == http.StatusNoContent || answer.Status == http.StatusResetContent || answer.Status == http.StatusNotModified || isAttachment(answer) {
		return false
	}
	sniffed := http.DetectContentType(body)
	switch mediaType {
	case "text/html", "application/xhtml+xml":
		// Scripts that serve a file or JSON often leave their server's default type.
		start := bytes.TrimSpace(body)
		isJSON := len(start) > 0 && (start[0] == '{' || start[0] == '[') && json.Valid(start)
		return !isJSON && (strings.HasPrefix(sniffed, "text/") || bytes.HasPrefix(start, []byte("<")))
	case "":
		return strings.HasPrefix(sniffed, "text/html")
	}
	return false
}

func isAttachment(answer fetcher.Answer) bool {
	return strings.HasPrefix(strings.ToLower(answer.Header.Get("Content-Disposition")), "attachment")
}

// isShown reports whether a browser would show a file in its tab, and not save it.
func isShown(answer fetcher.Answer, mediaType string) bool {
	return !isAttachment(answer) && slices.ContainsFunc([]string{"text/", "image/", "json", "xml", "pdf"}, func(part string) bool {
		return strings.Contains(mediaType, part)
	})
}

// prepare sets the headers with which a document goes to the browser.
func prepare(header http.Header, body []byte, settings *job.ItemSettings) {
	// Told nothing, Chromium guesses, and never guesses UTF-8.
	if contentType := header.Get("Content-Type"); !strings.Contains(strings.ToLower(contentType), "charset") && isUTF8(body) {
		mediaType, _, _ := strings.Cut(contentType, ";")
		if mediaType == "" {
			mediaType = "text/html"
		}
		header.Set("Content-Type", mediaType+"; charset=utf-8")
	}
	header.Del("Content-Disposition")
	header.Add("Content-Security-Policy", policy(settings))
}

// isUTF8 leaves a page of plain ASCII to the charset that it declares, which its scripts are also read in.
func isUTF8(body []byte) bool {
	isASCII := utf8.RuneCount(body) == len(body)
	return utf8.Valid(body) && (!isASCII || !bytes.Contains(bytes.ToLower(body[:min(len(body), 1024)]), []byte("charset")))
}

// policy blocks resources by what they are used for and inside the renderer, where interception would cost
// a round trip for each. It also keeps frames from starting other programs.
func policy(settings *job.ItemSettings) string {
	directives := map[job.Resource]string{
		job.Images: "img-src data: blob:", job.Fonts: "font-src data:", job.Media: "media-src 'none'",
		job.Stylesheets: "style-src 'unsafe-inline'", job.Scripts: "script-src 'unsafe-inline' 'unsafe-eval'",
	}
	list := []string{"frame-src http: https: data: blob:"}
	for _, resource := range blocked(settings) {
		if directive := directives[resource]; directive != "" {
			list = append(list, directive)
		}
	}
	return strings.Join(list, "; ")
}

func blocked(settings *job.ItemSettings) []job.Resource {
	if settings.Block == nil && !wantsScreenshot(settings) {
		return []job.Resource{job.Images, job.Fonts, job.Media}
	}
	return settings.Block
}

func wantsScreenshot(settings *job.ItemSettings) bool {
	return slices.Contains(settings.Formats, job.Screenshot)
}
