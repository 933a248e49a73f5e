package job

import (
	"errors"
	"regexp"
	"strings"
)

// Statuses is a set of HTTP statuses. Each member is a status such as "404" or a class such as "2xx".
type Statuses []string

// Has reports whether status is in the set.
func (s Statuses) Has(status int) bool {
	digits := [3]byte{byte('0' + status/100), byte('0' + status/10%10), byte('0' + status%10)}
	for _, member := range s {
		if member[0] == digits[0] && (member[1] == 'x' || member[1:] == string(digits[1:])) {
			return true
		}
	}
	return false
}

var statusOrClass = regexp.MustCompile(`^[2-9](\d\d|xx)$`)

func parseStatus(text string) (string, error) {
	text = strings.ToLower(text)
	if !statusOrClass.MatchString(text) {
		return "", errors.New("want statuses or classes, such as 2xx,404,410")
	}
	return text, nil
}

// IsMissing reports whether an HTTP status says that there is no such page.
func IsMissing(status int) bool { return status == 404 || status == 410 }
