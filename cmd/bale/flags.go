package main

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/internal/report"
	"github.com/bale/bale/plan"
	"github.com/bale/bale/store"
)

// A sizeFlag is a number of bytes. As in Hadoop, a bare K, M, G or T is a power of 1024.
type sizeFlag int64

var bareUnit = regexp.MustCompile(`(?i)[kmgtp]$`)

func (f *sizeFlag) Set(s string) error {
	n, err := humanize.ParseBytes(bareUnit.ReplaceAllString(s, "${0}iB"))
	if err != nil || n > math.MaxInt64 {
		return errors.New("want a size such as 128MiB")
	}
	*f = sizeFlag(n)
	return nil
}

func (f *sizeFlag) String() string {
	if *f == 0 {
		return "0"
	}
	return strings.NewReplacer(".0 ", "", " ", "").Replace(report.Size(int64(*f)))
}

func (*sizeFlag) Type() string { return "SIZE" }

// A durationFlag is a time.Duration that may also be given in days, and is never negative.
type durationFlag time.Duration

func (f *durationFlag) Set(s string) error {
	const maxDays = 100 * 365
	d, err := time.ParseDuration(s)
	if number, ok := strings.CutSuffix(s, "d"); ok {
		var days float64
		days, err = strconv.ParseFloat(number, 64)
		d = time.Duration(min(days, maxDays) * float64(24*time.Hour))
	}
	if err != nil || d < 0 {
		return errors.New("want a duration such as 0, 30s, 10m, 24h or 7d")
	}
	*f = durationFlag(d)
	return nil
}

func (f *durationFlag) String() string {
	if *f == 0 {
		return "0"
	}
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(time.Duration(*f).String())
}

func (*durationFlag) Type() string { return "DURATION" }

// A globsFlag collects patterns, one each time it is given.
type globsFlag []string

func (f *globsFlag) Set(s string) error {
	if (store.Filter{Include: []string{s}}).Validate() != nil {
		return errors.New("want a glob such as '*.csv', with each [ and { closed")
	}
	*f = append(*f, s)
	return nil
}

func (f *globsFlag) String() string { return strings.Join(*f, " ") }
func (*globsFlag) Type() string     { return "GLOB" }

// A valueFlag is a flag that needs no type of its own.
type valueFlag struct {
	placeholder, text string
	parse             func(string) error
}

func (f *valueFlag) Set(s string) error {
	f.text = s
	return f.parse(s)
}

func (f *valueFlag) String() string { return f.text }
func (f *valueFlag) Type() string   { return f.placeholder }

// countFlag is a whole number of at least the given size.
func countFlag[N int | int64 | uint16](to *N, least N) *valueFlag {
	return &valueFlag{"N", fmt.Sprint(*to), func(s string) error {
		n, err := strconv.ParseInt(s, 10, 64)
		if *to = N(n); err != nil || int64(*to) != n || *to < least {
			return fmt.Errorf("want a whole number from %d up", least)
		}
		return nil
	}}
}

func choiceFlag[S ~string](to *S, choices ...string) *valueFlag {
	return &valueFlag{strings.Join(choices, "|"), string(*to), func(s string) error {
		if *to = S(s); !slices.Contains(choices, s) {
			return fmt.Errorf("want one of %s", strings.Join(choices, ", "))
		}
		return nil
	}}
}

func bucketsFlag(to *plan.Buckets) *valueFlag {
	return choiceFlag(to, string(plan.NoBuckets), string(plan.KeepBuckets))
}

// codecFlag leaves *to as it is, which may be nil, unless the flag is given.
func codecFlag(to **codec.Codec) *valueFlag {
	return &valueFlag{placeholder: "NAME[:LEVEL]", parse: func(s string) error {
		c, err := codec.Parse(s)
		*to = &c
		return err
	}}
}

// regexpFlag calls use each time that the flag is given.
func regexpFlag(use func(*regexp.Regexp)) *valueFlag {
	return &valueFlag{placeholder: "REGEX", parse: func(s string) error {
		pattern, err := regexp.Compile(s)
		if err == nil {
			use(pattern)
		}
		return err
	}}
}

// textFlag is a string whose placeholder need not stand in its description.
func textFlag(to *string, placeholder string) *valueFlag {
	return &valueFlag{placeholder: placeholder, parse: func(s string) error {
		*to = s
		return nil
	}}
}

// filterFlags gives a command --include and --exclude.
func filterFlags(cmd *cobra.Command, filter *store.Filter) {
	cmd.Flags().Var((*globsFlag)(&filter.Include), "include", "only files that match; may be repeated")
	cmd.Flags().Var((*globsFlag)(&filter.Exclude), "exclude", "no files or directories that match; may be repeated")
}
