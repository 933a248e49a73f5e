package cli

import (
	"github.com/spf13/cobra"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/batch/output"
)

// draftFlags are the flags of the commands that make a job from input.
type draftFlags struct {
	settings settingFlags
	input    *inputFlags
}

func addDraftFlags(cmd *cobra.Command) *draftFlags {
	return &draftFlags{settings: addSettingFlags(cmd.Flags(), allSettings, true), input: addInputFlags(cmd.Flags())}
}

// A proposal is a checked input whose --sitemap pages may still be missing. Close it when done.
type proposal struct {
	*reading
	asked job.Settings // before the check tied credentials to a host
	draft *batch.Draft
}

// propose reads and checks all but the sitemaps that --sitemap names. Those are not needed to know a job that can be resumed.
func (a *app) propose(args []string, flags *draftFlags) (_ *proposal, err error) {
	base := job.Defaults()
	if len(flags.input.sitemaps) > 0 {
		// sheaf finds these URLs itself, so nobody has vouched for them.
		base.Robots, base.Dedupe, base.SkipInvalid = true, true, true
	}
	given, err := flags.settings.patch()
	if err != nil {
		return nil, err
	}
	// A bad flag is reported before anyone waits for stdin.
	if _, err := a.settings(base, given); err != nil {
		return nil, err
	}
	r, err := a.read(args, flags.input)
	if err != nil {
		return nil, err
	}
	p := &proposal{reading: r}
	if p.asked, err = a.settings(base, r.Settings, given); err == nil {
		if err = r.fetchSitemaps(nil, p.asked); err == nil {
			p.draft, err = batch.Check(r.input, p.asked)
		}
	}
	if err == nil && len(r.sitemaps) == 0 {
		err = checkNotEmpty(p.draft)
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	return p, nil
}

// complete adds the pages of the sitemaps.
func (p *proposal) complete() (err error) {
	if len(p.sitemaps) == 0 {
		return nil
	}
	if err := p.fetchSitemaps(p.sitemaps, p.draft.Settings); err != nil {
		return err
	}
	if p.draft, err = batch.Check(p.input, p.asked); err != nil {
		return err
	}
	return checkNotEmpty(p.draft)
}

// checkNotEmpty lets a shard be empty, as a list can have fewer hosts than there are machines.
func checkNotEmpty(draft *batch.Draft) error {
	switch quote := draft.Quote; {
	case draft.Settings.Open:
	case quote.Entries == 0:
		return usagef("the input has no URL; give a file, URLs or --sitemap, or pipe a list in")
	case quote.Matched == 0:
		return usagef("--match and --no-match leave none of the %s", count(quote.Entries, "URL"))
	}
	return nil
}

// withDraft runs do once no other process can be working the same input, name or output.
func (a *app) withDraft(draft *batch.Draft, destination job.Destination, do func(*batch.Service, *batch.Claim, *output.Target) error) error {
	return a.withService(func(service *batch.Service) error {
		claim, err := service.ClaimDraft(draft)
		if err != nil {
			return err
		}
		defer claim.Release()
		target, err := output.Reserve(destination, a.stdout)
		if err != nil {
			return err
		}
		defer target.Release()
		return do(service, claim, target)
	})
}
