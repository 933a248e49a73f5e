package fetcher

import (
	"errors"
	"fmt"
	"net"
	"strings"
	"syscall"
)

// An ownError is trouble on this machine, which says nothing about a URL.
type ownError struct{ error }

func (e ownError) Unwrap() error { return e.error }

// OwnTrouble gives the error that must stop the run, if err shows that this machine has run out of something.
func OwnTrouble(err error) error {
	if own, ok := errors.AsType[ownError](err); ok {
		return own.error
	}
	dns, _ := errors.AsType[*net.DNSError](err)
	is := func(errno syscall.Errno) bool {
		return errors.Is(err, errno) || dns != nil && strings.HasSuffix(dns.Err, errno.Error()) // a DNSError keeps only the text
	}
	switch {
	case is(syscall.EMFILE), is(syscall.ENFILE):
		return fmt.Errorf("%w; raise the limit with \"ulimit -n\", or lower --concurrency", err)
	case is(syscall.ENOBUFS), is(syscall.ENOMEM):
		return fmt.Errorf("%w; free some memory, or lower --concurrency", err)
	case is(syscall.ENOSPC):
		return err
	case is(syscall.EADDRNOTAVAIL) && !isUnusable(err):
		return fmt.Errorf("%w; this machine has no free port, so lower --concurrency or --rate", err)
	}
	return nil
}

// isUnusable reports whether err names an address for which a machine with free ports can give EADDRNOTAVAIL too:
// one of IPv6, or with port 0.
func isUnusable(err error) bool {
	return strings.Contains(err.Error(), "]:") || strings.Contains(err.Error(), ":0:")
}
