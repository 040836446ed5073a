package mapreduce

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/bale/bale/format/lines"
	"github.com/bale/bale/split"
)

// pipeSize is what a pipe holds, and so what is worth writing at once.
const pipeSize = 64 << 10

// A process is a running program. It leads a process group, so that its children can be stopped too.
type process struct {
	*exec.Cmd
	stdin          io.WriteCloser
	stdout, stderr io.ReadCloser
}

func startProcess(ctx context.Context, path string, args, env []string, dir string) (*process, error) {
	p := &process{Cmd: exec.CommandContext(ctx, path, args...)}
	p.Env, p.Dir, p.SysProcAttr = env, dir, &syscall.SysProcAttr{Setpgid: true}
	p.Cancel = func() error {
		// Closing the pipes frees their users from a child that left the group.
		return errors.Join(syscall.Kill(-p.Process.Pid, syscall.SIGKILL), p.stdin.Close(), p.stdout.Close(), p.stderr.Close())
	}
	var inErr, outErr, errErr error
	p.stdin, inErr = p.StdinPipe()
	p.stdout, outErr = p.StdoutPipe()
	p.stderr, errErr = p.StderrPipe()
	err := cmp.Or(inErr, outErr, errErr, p.Start())
	if errors.Is(err, syscall.ENOEXEC) { // a script without #!, which Java gives to the shell too
		return startProcess(ctx, "/bin/sh", append([]string{path}, args...), env, dir)
	}
	return p, err
}

// pipe runs a stage's program once. feed writes its input, which comes from chunks if it is a mapper.
func (p *streamProgram) pipe(t *task, s stage, chunks []split.Chunk, feed func(*bufio.Writer) error, out sink) error {
	ctx, stop := context.WithCancelCause(t.ctx)
	defer stop(nil)
	name := strconv.Quote(strings.Join(s.command, " "))
	child, err := startProcess(ctx, s.path, s.command[1:], p.workshop.environment(p.variables(t, chunks)), p.workshop.dir)
	if err != nil {
		return fmt.Errorf("starting %s: %w", name, err)
	}
	var wg sync.WaitGroup
	start := func(work func() error) {
		wg.Go(func() {
			if err := work(); err != nil {
				stop(err)
			}
		})
	}
	start(func() error {
		w := bufio.NewWriterSize(child.stdin, pipeSize)
		err := feed(w)
		if err == nil {
			err = w.Flush()
		}
		// A program may stop reading, as head does. Its exit status says whether that was meant.
		if _, writeErr := w.Write(nil); errors.Is(writeErr, syscall.EPIPE) {
			t.note(name + " ended before it had read all its input.")
		} else if err != nil {
			return err
		}
		return child.stdin.Close()
	})
	start(func() error {
		return eachLine(lines.NewReader(child.stdout, lines.Options{KeepMark: true}, t.limits.Memory/4), func(line []byte) error {
			return out(s.cut(line))
		})
	})
	log := &errorLog{task: t, prefix: p.reporter}
	start(func() error { return log.read(child.stderr) })
	wg.Wait()
	err = child.Wait()
	var exit *exec.ExitError
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err == nil, p.ignoreStatus && errors.As(err, &exit):
		return nil
	}
	return fmt.Errorf("%s%s ended with %w%s%s", name, describeInput(chunks), err, shellHint(s.command), log.ending())
}

// shellHint continues the message of a failure, if the command seems to be meant for a shell.
func shellHint(command []string) string {
	for _, word := range command {
		if slices.Contains([]string{"|", "&&", "||", ";", "<", ">"}, word) {
			return fmt.Sprintf(`; commands run without a shell, so for %s write 'sh -c "..."'`, word)
		}
	}
	return ""
}

func describeInput(chunks []split.Chunk) string {
	switch len(chunks) {
	case 0:
		return ""
	case 1:
		return ", reading " + chunks[0].Path + ","
	}
	return fmt.Sprintf(", reading %s and %d more,", chunks[0].Path, len(chunks)-1)
}

func eachLine(r *lines.Reader, use func(line []byte) error) error {
	for {
		record, err := r.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("reading the program's output: %w", err)
		}
		if err := use(record.Value); err != nil {
			return err
		}
	}
}

// variables returns the properties of the job and the task as environment variables. The input file
// is among them only if there is exactly one.
func (p *streamProgram) variables(t *task, chunks []split.Chunk) (env []string) {
	for name, value := range p.properties {
		env = appendVariables(env, name, value)
	}
	facts := map[string]any{}
	if !p.onCluster { // where Hadoop has exported these
		taskID := fmt.Sprintf("%s_%c_%06d", p.jobID, t.String()[0], t.index)
		facts = map[string]any{
			propJobID: "job_" + p.jobID, propTaskID: "task_" + taskID, propAttemptID: "attempt_" + taskID + "_0",
			propIsMap: t.isMap, propPartition: t.index, propMaps: t.maps, propReduces: t.Reducers,
			propOutputDir: hadoopURL(t.output.String()),
		}
	}
	const longestVariable = 100 << 10 // Linux starts no program with one above 128 KiB
	if inputs := strings.Join(p.Inputs, ","); len(inputs) < longestVariable {
		facts[propInputDir] = inputs
	}
	if len(chunks) == 1 {
		c := chunks[0]
		facts[propInputFile], facts[propInputStart], facts[propInputLength] = hadoopURL(c.Path), c.Offset, c.Length
	}
	for name, value := range facts {
		env = appendVariables(env, name, value)
	}
	return env
}

func hadoopURL(url string) string {
	if strings.HasPrefix(url, "/") {
		return "file:" + url
	}
	return url
}

// An errorLog follows a program's standard error: it counts what is reported, and keeps the end.
type errorLog struct {
	task   *task
	prefix string
	status string
	last   []string
}

func (l *errorLog) read(stderr io.Reader) error {
	const longestLine, keptLines, keptLength = 1 << 20, 20, 500
	return eachLine(lines.NewReader(stderr, lines.Options{DropFrom: longestLine}, 2*longestLine), func(b []byte) error {
		line := string(b)
		if status, ok := strings.CutPrefix(line, l.prefix+"status:"); ok {
			l.status = status
			return nil
		}
		if report, ok := strings.CutPrefix(line, l.prefix+"counter:"); ok {
			fields := strings.Split(strings.TrimSpace(report), ",")
			if n, err := strconv.ParseInt(fields[len(fields)-1], 10, 64); err == nil && len(fields) == 3 {
				return l.task.count(fields[0], fields[1], n)
			}
		}
		if log := l.task.rt.Log; log != nil {
			log(l.task.String(), line)
		}
		l.last = append(l.last[max(len(l.last)+1-keptLines, 0):], fmt.Sprintf("%.*s", keptLength, line))
		return nil
	})
}

// ending continues the message of a failure.
func (l *errorLog) ending() (text string) {
	if l.status != "" {
		text = fmt.Sprintf("; its last status was %.200q", strings.TrimSpace(l.status))
	}
	if len(l.last) == 0 {
		return text + "; it wrote nothing to standard error"
	}
	return text + "; its standard error ended:\n" + strings.Join(l.last, "\n")
}
