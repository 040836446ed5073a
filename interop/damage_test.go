//go:build interop

package interop

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/bale/bale/codec"
	"github.com/bale/bale/internal/corpus"
	"github.com/bale/bale/interop/oracle"
)

// writeDamagedFiles writes, for files of each format, copies that are cut short, have a changed byte,
// or claim huge lengths; and files that expand to one line of half a gigabyte.
func writeDamagedFiles(t *testing.T, dir string) {
	t.Helper()
	rng := rand.New(rand.NewPCG(1, 2))
	for format := range strings.FieldsSeq("avro bzip2 deflate gzip lz4 lzop orc parquet sequencefile snappy tfile zstd") {
		paths, _ := filepath.Glob(corpus.Path(t, "formats", format, "*", "*.*"))
		rng.Shuffle(len(paths), func(i, j int) { paths[i], paths[j] = paths[j], paths[i] })
		for i, path := range paths[:min(len(paths), 3)] {
			whole := succeeds(t)(readString(path))
			for n := 0; n < 9 && len(whole) > 20 && len(whole) < 200_000; n++ {
				at := rng.IntN(len(whole) - 8)
				damaged := []string{whole[:at], whole[:at] + "\x55" + whole[at+1:], whole[:at] + "\x7f\xff\xff\xff\xff\xff\xff\x7f" + whole[at+8:]}[n%3]
				writeTestFile(t, filepath.Join(dir, format, fmt.Sprintf("f%d-%d%s", i, n, filepath.Ext(path))), damaged)
			}
		}
	}
	for _, c := range []codec.Codec{codec.Gzip, codec.Zstd} {
		piece, err := c.Encode(nil, bytes.Repeat([]byte("x"), 1<<20))
		succeeds(t)("", err)
		for _, name := range []string{"a1.log", "a2.log", "b1.csv", "b2.csv"} {
			writeTestFile(t, filepath.Join(dir, "huge", name+c.Suffix()), strings.Repeat(string(piece), 512))
		}
	}
}

func TestEveryCommandRefusesBadInputWithinItsLimits(t *testing.T) {
	const memory, peak = "128MiB", 192 << 20
	dir := t.TempDir()
	writeDamagedFiles(t, filepath.Join(dir, "in"))
	crashed := regexp.MustCompile(`(?m)^(panic|fatal error):`)
	for _, command := range []string{
		"scan --deep in", "verify in", "cat in/[a-gl-z]*", "cat in/huge/a1.log.zst", "ls in/tfile/* in/sequencefile/*", "codecs in/huge",
		"unpack in/tfile/f0-1.tfile tfile", "unpack in/sequencefile/f0-2.sequencefile sequencefile", "splits --combine in/*", "index in/lzop",
		"run -input in/huge -output huge", "run -input in/avro -output avro", "run -input in/bzip2 -output bzip2",
		"pack in packed.seq", "compress --codec lz4 in/orc", "decompress in/[bdglsz]*",
		"compact in --output copy", "compact in --min-age 0 --codec gzip", "undo in", "vacuum in --all",
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
		// GNU time is asked for the peak, since a child of this process would inherit this one's.
		cmd := exec.CommandContext(ctx, "sh", "-c", `exec time -f %M "$0" --memory `+memory+" "+command+" >/dev/null", succeeds(t)(oracle.Bale()))
		cmd.Dir, cmd.Env = dir, append(cmd.Environ(), "XDG_STATE_HOME="+stateHome(t))
		output, _ := cmd.CombinedOutput()
		cancel()
		words := strings.Fields(string(output))
		kilobytes, err := strconv.Atoi(strings.Join(words[max(len(words)-1, 0):], ""))
		if status := cmd.ProcessState.ExitCode(); status < 0 || status > 1 || crashed.Match(output) || err != nil || kilobytes<<10 > peak {
			t.Errorf("bale %s: status %d, peak %d KB: %.1500s", command, status, kilobytes, output)
		}
	}
}
