//go:build bench

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A sample is one run of a command.
type sample struct {
	Time   time.Duration
	Memory int64 // peak resident bytes of the largest process
	Size   int64 // bytes in $OUT
	Last   string
}

const cleanStart = `rm -rf "$OUT" "$XDG_STATE_HOME"; mkdir "$OUT"; `

// time runs a command once, from a clean start.
func (s *session) time(p peer, syncOutput bool) (sample, error) {
	if err := s.run(cleanStart + p.before); err != nil {
		return sample{}, err
	}
	taken, err := s.stopwatch(p.run, syncOutput)
	if err == nil && p.selfTimed {
		if taken.Time, err = time.ParseDuration(taken.Last + "s"); err != nil {
			return taken, fmt.Errorf("`%s` did not end with its seconds: %w", p.run, err)
		}
	}
	return taken, err
}

// stopwatch runs a script once the disk is at rest.
func (s *session) stopwatch(script string, syncOutput bool) (taken sample, err error) {
	syscall.Sync()
	self, err := os.Executable()
	if err != nil {
		return taken, err
	}
	var report bytes.Buffer
	cmd := s.command(self, stopwatchCommand, script, strconv.FormatBool(syncOutput))
	cmd.Stdout = &report
	if err = finish(cmd, script); err == nil {
		err = json.Unmarshal(report.Bytes(), &taken)
	}
	return taken, err
}

const stopwatchCommand = "stopwatch"

// stopwatch runs a script and prints its sample. It is a process of its own because a child's peak
// memory starts from its parent's.
func stopwatch(script, syncOutput string) error {
	stdout, err := os.CreateTemp("", "bale-bench-stdout-")
	if err != nil {
		return err
	}
	defer stdout.Close()
	if err := os.Remove(stdout.Name()); err != nil {
		return err
	}
	cmd := exec.Command("bash", bashArgs(script)...)
	cmd.Stdout, cmd.Stderr = stdout, os.Stderr
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return err
	}
	taken := sample{Time: time.Since(start), Memory: peakMemory(cmd.ProcessState), Last: lastWord(stdout)}

	var paths []string
	err = filepath.Walk(os.Getenv("OUT"), func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			taken.Size += info.Size()
		}
		paths = append(paths, path)
		return err
	})
	if err == nil && syncOutput == "true" && taken.Size > 0 {
		start = time.Now()
		err = syncPaths(paths)
		taken.Time += time.Since(start)
	}
	return errors.Join(err, json.NewEncoder(os.Stdout).Encode(taken))
}

func peakMemory(state *os.ProcessState) int64 {
	peak := state.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak << 10
}

func lastWord(f *os.File) string {
	end, _ := f.Seek(0, io.SeekEnd)
	tail := make([]byte, min(end, 64))
	_, _ = f.ReadAt(tail, end-int64(len(tail)))
	if words := strings.Fields(string(tail)); len(words) > 0 {
		return words[len(words)-1]
	}
	return ""
}

// syncPaths makes a peer's output durable in the way that costs the peer least.
func syncPaths(paths []string) error {
	if len(paths) > 64 {
		syscall.Sync()
		return nil
	}
	for _, path := range paths {
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		if err := errors.Join(f.Sync(), f.Close()); err != nil {
			return err
		}
	}
	return nil
}
