package link

import (
	"strings"

	"github.com/sheaf/sheaf/batch/job"
)

// resolvePlain resolves the references that need only joining, and declines the rest.
// A fuzz test holds it to the WHATWG parser, which would take longer than all else that is done to a page.
func (r *Resolver) resolvePlain(ref string) (string, bool) {
	target, fragment, _ := strings.Cut(ref, "#")
	if !job.IsPlainTarget(fragment) {
		return "", false
	}
	switch {
	case strings.HasPrefix(target, "https://") || strings.HasPrefix(target, "http://"):
		return r.checkAbsolute(ref, len(target))
	case r.base == "" || schemeOf(target) != "":
		return "", false
	case strings.HasPrefix(target, "//"):
		return r.checkAbsolute(r.scheme+ref, len(r.scheme)+len(target))
	case target == "":
		return r.base + ref, true
	case target[0] == '/':
		return r.origin + ref, job.IsPlainTarget(target)
	case target[0] == '?':
		return r.origin + r.path + ref, job.IsPlainTarget(target)
	}
	folder, fragment := r.folder, ref[len(target):]
	target = strings.TrimPrefix(target, "./")
	for strings.HasPrefix(target, "../") {
		target = target[len("../"):]
		folder = folder[:max(strings.LastIndexByte(folder[:len(folder)-1], '/'), 0)+1]
	}
	if strings.HasPrefix(target, ".") || strings.HasPrefix(target, "%2") || !job.IsPlainTarget(target) {
		return "", false
	}
	return r.origin + folder + target + fragment, true
}

// checkAbsolute takes a URL whose fragment, if any, starts at end.
func (r *Resolver) checkAbsolute(ref string, end int) (string, bool) {
	split := strings.IndexByte(ref, ':') + len("://")
	for split < end && ref[split] != '/' && ref[split] != '?' {
		split++
	}
	origin := ref[:split]
	if !job.IsPlainTarget(ref[split:end]) {
		return "", false
	}
	if origin != r.lastOrigin {
		if u, err := job.ParseURL(origin); err != nil || u.Target != "/" || u.Origin() != origin {
			return "", false
		}
		r.lastOrigin = origin
	}
	if split == end || ref[split] != '/' {
		return origin + "/" + ref[split:], true
	}
	return ref, true
}
