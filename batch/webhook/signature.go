// Package webhook signs a job's events and delivers them from the outbox. Receivers written in Go can use Verify.
package webhook

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strconv"
	"strings"
	"time"
)

// Tolerance is how far a signature's time may be from the receiver's clock.
const Tolerance = 5 * time.Minute

// MAC is the HMAC-SHA256 of the parts together, in hex, keyed with the whole secret.
func MAC(secret string, parts ...[]byte) string {
	mac := hmac.New(sha256.New, []byte(secret))
	for _, part := range parts {
		mac.Write(part)
	}
	return hex.EncodeToString(mac.Sum(nil))
}

// Sign gives the value of the Sheaf-Signature header.
func Sign(secret string, body []byte, now time.Time) string {
	unix := strconv.FormatInt(now.Unix(), 10)
	return "t=" + unix + ",v1=" + MAC(secret, []byte(unix+"."), body)
}

// Verify checks a Sheaf-Signature header against the raw body of its request.
func Verify(secret, signature string, body []byte, now time.Time) error {
	stamp, _, _ := strings.Cut(strings.TrimPrefix(signature, "t="), ",")
	unix, err := strconv.ParseInt(stamp, 10, 64)
	if err != nil || !hmac.Equal([]byte(signature), []byte(Sign(secret, body, time.Unix(unix, 0)))) {
		return errors.New("the signature does not match")
	}
	if now.Sub(time.Unix(unix, 0)).Abs() > Tolerance {
		return errors.New("the signature is too old, or from the future")
	}
	return nil
}
