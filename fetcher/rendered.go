package fetcher

import "github.com/sheaf/sheaf/batch/job"

// Rendered makes the Response for a page as a browser showed it. html is UTF-8.
func Rendered(u job.URL, status int, html []byte) *Response {
	return &Response{URL: u, Status: status, ContentType: "text/html; charset=utf-8", body: body{data: html}}
}
