package dom

import "golang.org/x/net/html/atom"

// IsBlock reports whether browsers put an element on lines of its own.
func IsBlock(tag atom.Atom) bool {
	switch tag {
	case atom.Body, atom.Caption, atom.Form, atom.Hr, atom.Legend, atom.Li, atom.Dd, atom.Dt, atom.Listing, atom.Plaintext,
		atom.Pre, atom.Table, atom.Tbody, atom.Td, atom.Textarea, atom.Tfoot, atom.Th, atom.Thead, atom.Tr, atom.Xmp:
		return true
	}
	return isContainer(tag) || HeadingLevel(tag) > 0
}

// isContainer lists the blocks whose start tag does nothing but end a paragraph and open the element.
func isContainer(tag atom.Atom) bool {
	switch tag {
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Center, atom.Details, atom.Dialog, atom.Dir,
		atom.Div, atom.Dl, atom.Fieldset, atom.Figcaption, atom.Figure, atom.Footer, atom.Header, atom.Hgroup,
		atom.Main, atom.Menu, atom.Nav, atom.Ol, atom.P, atom.Search, atom.Section, atom.Summary, atom.Ul:
		return true
	}
	return false
}

// HeadingLevel is 1 to 6 for a heading, else 0.
func HeadingLevel(tag atom.Atom) int {
	switch tag {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		return int(tag.String()[1] - '0')
	}
	return 0
}

// isFormatting lists the elements that the parser opens again in each later block until they are closed.
func isFormatting(tag atom.Atom) bool {
	switch tag {
	case atom.A, atom.B, atom.Big, atom.Code, atom.Em, atom.Font, atom.I, atom.Nobr, atom.S, atom.Small,
		atom.Strike, atom.Strong, atom.Tt, atom.U:
		return true
	}
	return false
}

func isVoid(tag atom.Atom) bool {
	switch tag {
	case atom.Area, atom.Base, atom.Basefont, atom.Bgsound, atom.Br, atom.Col, atom.Embed, atom.Frame, atom.Hr, atom.Image,
		atom.Img, atom.Input, atom.Keygen, atom.Link, atom.Meta, atom.Param, atom.Source, atom.Track, atom.Wbr:
		return true
	}
	return false
}

func hasOptionalEnd(tag atom.Atom) bool {
	switch tag {
	case atom.P, atom.Li, atom.Dd, atom.Dt, atom.Option, atom.Tbody, atom.Thead, atom.Tfoot, atom.Tr, atom.Td, atom.Th,
		atom.Html, atom.Head, atom.Body:
		return true
	}
	return false
}
