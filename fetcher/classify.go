package fetcher

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"strings"

	"github.com/sheaf/sheaf/batch/job"
)

// classify gives the verdict on a request to host that ended in err. expired says that its time had run out.
func classify(err error, host string, expired bool, timeout job.Duration) Step {
	if failure, ok := errors.AsType[*job.Failure](err); ok {
		return Step{Failure: failure}
	}
	if blocked, ok := errors.AsType[*blockedError](err); ok {
		return Step{Failure: job.Fail(job.CodeSSRFBlocked, "%v", blocked)}
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		if dns.IsNotFound {
			return Step{Contact: job.Unreachable, Failure: job.Fail(job.CodeDNSFailed, "there is no host named %s", dns.Name)}
		}
		return Step{Contact: job.Unreachable, Failure: job.FailForNow(job.CodeDNSFailed, "cannot look up %s: %s", dns.Name, dns.Err)}
	}
	op, _ := errors.AsType[*net.OpError](err)
	_, tunnel := errors.AsType[*tunnelError](err)
	timedOut, _ := errors.AsType[net.Error](err)
	switch {
	case expired || errors.Is(err, context.DeadlineExceeded) || timedOut != nil && timedOut.Timeout():
		return Step{Contact: job.Silent, Failure: job.FailForNow(job.CodeTimeout, "no complete answer from %s within %s", host, timeout)}
	case tunnel || op != nil && (op.Op == "dial" || strings.HasPrefix(op.Op, "socks")):
		return Step{Contact: job.Unreachable, Failure: job.FailForNow(job.CodeConnectionFailed, "cannot connect to %s: %v", host, rootCause(err))}
	case isTLS(err):
		return Step{Failure: job.Fail(job.CodeTLSFailed, "no secure connection to %s: %.300v", host, err)}
	// net/http has no exported errors for these two.
	case strings.Contains(err.Error(), "response headers exceeded"), strings.Contains(err.Error(), "header list larger"):
		return Step{Contact: job.Answered, Failure: job.Fail(job.CodeTooLarge, "the headers from %s are larger than %d KiB", host, maxHeaderBytes>>10)}
	case strings.Contains(err.Error(), "malformed"):
		return Step{Contact: job.Silent, Failure: job.FailForNow(job.CodeConnectionFailed, "%s did not answer in HTTP: %.200v", host, rootCause(err))}
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return Step{Contact: job.Silent, Failure: job.FailForNow(job.CodeConnectionReset, "%s closed the connection before its answer was complete", host)}
	}
	return Step{Contact: job.Silent, Failure: job.FailForNow(job.CodeConnectionReset, "the connection to %s broke: %.200v", host, rootCause(err))}
}

func isTLS(err error) bool {
	_, certificate := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	return certificate || notTLS || strings.HasPrefix(rootCause(err).Error(), "tls: ")
}

// rootCause leaves out the addresses and system calls that net wraps around an error.
func rootCause(err error) error {
	for {
		inner := errors.Unwrap(err)
		if inner == nil {
			return err
		}
		err = inner
	}
}
