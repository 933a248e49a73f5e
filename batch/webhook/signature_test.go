package webhook

import (
	"strings"
	"testing"
	"time"
)

func FuzzVerify(f *testing.F) {
	now, body := time.Unix(1_800_000_000, 0), []byte("{}")
	right := Sign("secret", body, now)
	for _, signature := range []string{right, strings.ToUpper(right), "t=+" + right[2:], right + ",", Sign("other", body, now), Sign("secret", body, time.Unix(1<<62, 0)), "t=,v1="} {
		f.Add(signature)
	}
	f.Fuzz(func(t *testing.T, signature string) {
		if passed := Verify("secret", signature, body, now) == nil; passed != (signature == right) {
			t.Errorf("%q passes: %v", signature, passed)
		}
	})
}
