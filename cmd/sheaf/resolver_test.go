package main

import (
	"context"
	"errors"
	"net"
)

// Neither a test nor the sheaf that it runs may ask a real DNS server, whatever becomes of a malformed URL.
func init() { //nolint:gochecknoinits // it must come before TestMain runs the program
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		return nil, errors.New("the tests have no DNS")
	}}
}
