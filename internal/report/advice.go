package report

import (
	"regexp"
	"sync"
)

type rewording struct {
	pattern     *regexp.Regexp
	replacement string
}

// rewordings go by the text of the system's failures, since a work.Skip holds no more.
var rewordings = sync.OnceValue(func() []rewording {
	re := regexp.MustCompile
	return []rewording{
		{re(`^stat (.+): (no such file or directory|file does not exist)$`), "$1 does not exist; check the path"},
		{re(`: nothing matches: file does not exist$`), " matches nothing; check the pattern"},
		{re(`^(?:stat|list) (.+): not a directory$`), "$1: a file stands where a directory is needed; check the path"},
		{re(`mkdir (.+)/\.bale: (permission denied|read-only file system)$`), "cannot write in $1: $2; run as a user who may, or compact a copy with --output"},
		{re(`mkdir (.+)/\.bale-draft-\w+: (permission denied|read-only file system)$`), "cannot write in $1: $2; run as a user who may, or write elsewhere"},
		{re(`permission denied$`), "$0; run as a user who may"},
		{re(`(no space left on device|disk quota exceeded)$`), "$0; make room, and run the command again"},
		{re(`too many open files$`), "$0; raise 'ulimit -n', or lower --jobs"},
		{re(`connection refused$`), "$0; check the host and port, and that the service is running"},
	}
})

// Advised returns the message of a failure, with what to do next if the system's own words end it.
func Advised(message string) string {
	for _, r := range rewordings() {
		if r.pattern.MatchString(message) {
			return r.pattern.ReplaceAllString(message, r.replacement)
		}
	}
	return message
}
