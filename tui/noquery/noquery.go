// Package noquery keeps bubbletea from asking the terminal for its background colour when the program starts.
// A terminal that does not answer would hold up every command for five seconds, and lose what was typed ahead.
//
// Go initialises packages in the order of their paths once their imports are done, and ours sorts before bubbletea's.
package noquery

import "github.com/charmbracelet/lipgloss"

//nolint:gochecknoinits // it must run before bubbletea's own init
func init() { lipgloss.SetHasDarkBackground(true) }
