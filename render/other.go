package render

import (
	"context"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/render/pdf"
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

// renderBinary converts a PDF if a format calls for that. Any other body comes whole, as does a PDF that is
// wanted as html, which means as it was served.
func renderBinary(ctx context.Context, out *Output, page Page, kind kind, plan *Plan) *job.Failure {
	converts := kind == pdfKind && (plan.markdown || plan.text || plan.metadata)
	if !converts || plan.html {
		out.Content.Binary = page.Body
	}
	if !converts {
		return withoutTree(out, page, metadata{}, plan)
	}
	doc, err := pdf.Convert(ctx, page.Body)
	if err != nil {
		if plan.markdown || plan.text || ctx.Err() != nil {
			return job.Fail(job.CodeExtractFailed, "%v; the html format gives the file itself", err)
		}
		out.warn(err.Error())
	}
	out.Warnings = append(out.Warnings, doc.Warnings...)
	if plan.markdown {
		out.Content.Markdown = present(doc.Markdown)
	}
	if plan.text {
		out.Content.Text = present(doc.Text)
	}
	return withoutTree(out, page, metadata{Title: doc.Title, Author: doc.Author}, plan)
}

// withoutTree fills in the parts that only HTML can give, as a page with no elements would.
func withoutTree(out *Output, page Page, about metadata, plan *Plan) *job.Failure {
	if plan.require != nil && !job.IsMissing(page.Status) {
		return job.Fail(job.CodeExtractFailed, "the answer is not HTML, so it has no %q, which is required", plan.required)
	}
	if plan.links {
		out.Content.Links = []byte("[]")
	}
	if plan.metadata {
		out.Content.Metadata = marshal(about)
	}
	if plan.fields != nil {
		out.Content.Data, out.Unmatched = (&extractor{}).object(nil, plan.fields, nil)
	}
	return nil
}
