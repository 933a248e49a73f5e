package render

import (
	"github.com/sheaf/sheaf/batch/job"
)

// renderPlain gives JSON and other text unchanged.
func renderPlain(out *Output, page Page, text []byte, plan *Plan) *job.Failure {
	if plan.markdown {
		out.Content.Markdown = text
	}
	if plan.html {
		out.Content.HTML = text
	}
	if plan.text {
		out.Content.Text = text
	}
	return withoutTree(out, page, metadata{}, plan)
}

func renderBinary(out *Output, page Page, kind kind, plan *Plan) *job.Failure {
	_ = kind
	out.Content.Binary = page.Body
	return withoutTree(out, page, metadata{}, plan)
}

// withoutTree fills in the parts that only HTML can give, as a page with no elements would.
func withoutTree(out *Output, page Page, about metadata, plan *Plan) *job.Failure {
	if plan.require != nil && !page.isMissing() {
		return job.Fail(job.CodeExtractFailed, "the answer is not HTML, so it has no %q, which is required", plan.required)
	}
	if plan.links {
		out.Content.Links = []byte("[]")
	}
	if plan.metadata {
		out.Content.Metadata = appendJSON(nil, about)
	}
	if plan.fields != nil {
		out.Content.Data, out.Unmatched = (&extractor{}).object(nil, plan.fields, nil)
	}
	return nil
}
