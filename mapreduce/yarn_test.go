package mapreduce

import (
	"bytes"
	"encoding/gob"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bale/bale/engine"
	"github.com/bale/bale/stores"
)

func TestAWorkerGivesHadoopTheMappersLinesAndReports(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{"a": "1\n2\t\n", "b": "3\tx"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	job := &Streaming{Inputs: []string{dir}, Output: "unused", Properties: map[string]string{PropMapperPerFile: "true"},
		Mapper: `sh -c 'cat; echo reporter:counter:G,N,1 >&2; printf %s ${mapreduce_map_input_file##*/}'`}
	p, err := job.compile()
	if err != nil {
		t.Fatal(err)
	}
	splits, err := p.Plan(t.Context(), Runtime{})
	var task, out, log bytes.Buffer
	if err == nil {
		err = gob.NewEncoder(&task).Encode(p.fed(splits)[0])
	}
	if err == nil {
		_, err = Task(t.Context(), engine.Worker{Resolver: new(stores.Resolver), Stdout: &out, Stderr: &log}, task.Bytes())
	}
	reports := strings.Repeat("reporter:counter:G,N,1\n", 2) + "reporter:counter:bale worker,Input records,3\n"
	if err != nil || out.String() != "1\n2\t\na\n3\tx\nb\n" || log.String() != reports {
		t.Errorf("output %q, log %q, error %v", &out, &log, err)
	}
}
