package hloc_test

import (
	"errors"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"hloc"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func expectError(t *testing.T, err error, code hloc.Code, words string) {
	t.Helper()
	if !errors.Is(err, code) || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want code %d and %q", err, code, words)
	}
}

func open(t *testing.T) (*hloc.Model, *hloc.Session) {
	path := filepath.Join(t.TempDir(), "counter.so")
	compiler := exec.Command("hloc", "compile", "testdata/counter.pbtxt", "-o", path,
		"--signature=add", "--signature=factor", "--signature=negate")
	compiler.Stderr = os.Stderr
	must(t, compiler.Run())
	model, err := hloc.Load(path)
	must(t, err)
	session, err := model.Bind(hloc.Options{Threads: 1})
	must(t, err)
	t.Cleanup(func() { model.Close(); session.Close() })
	return model, session
}

func TestDescribesTheModel(t *testing.T) {
	model, session := open(t)
	expect(t, model.Entries[0].Inputs, []hloc.Tensor{{Name: "by", Type: "i32", Shape: []int{2}}})
	expect(t, model.Variables[0].Name, "total")
	expect(t, session.Device(), "cpu")
}

func TestGoroutinesShareASession(t *testing.T) {
	_, session := open(t)
	must(t, session.SetVariable("total", []int32{0, 100}))
	var group sync.WaitGroup
	for i := 0; i < 8; i++ {
		group.Add(1)
		go func() {
			defer group.Done()
			for j := 0; j < 100; j++ {
				expect(t, session.Run([]any{[]int32{1, 2}}, []any{make([]int32, 2)}), nil)
			}
		}()
	}
	group.Wait()
	total := make([]int32, 2)
	must(t, session.GetVariable("total", total))
	expect(t, total, []int32{800, 1700})
}

func TestSavesAndLoadsVariables(t *testing.T) {
	model, first := open(t)
	path, total := filepath.Join(t.TempDir(), "v.safetensors"), make([]int32, 2)
	must(t, first.SetVariable("total", []int32{3, 4}))
	must(t, first.SaveVariables(path))
	second, err := model.Bind(hloc.Options{})
	must(t, err)
	defer second.Close()
	expectError(t, second.GetVariable("total", total), hloc.ErrNoValue, "total")
	must(t, second.LoadVariables(path))
	must(t, second.Run([]any{[]int32{1, 1}}, []any{total}))
	expect(t, total, []int32{4, 5})
}

func TestReportsFailedSolvers(t *testing.T) {
	_, session := open(t)
	roots := make([]float32, 2)
	must(t, session.RunEntry("factor", []any{[]float32{9, -1}}, []any{roots}))
	expect(t, roots[0] == 3 && math.IsNaN(float64(roots[1])), true)
	failures, err := session.SolverFailures()
	must(t, err)
	expect(t, []any{len(failures), failures[0].Name, failures[0].Matrix}, []any{1, "root", 1})
}

func TestTakesBitsForTypesThatGoLacks(t *testing.T) {
	_, session := open(t)
	y := []uint16{0}
	must(t, session.RunEntry("negate", []any{[]uint16{0x3f80}, []float32(nil)}, []any{y}))
	expect(t, y[0], uint16(0xbf80))
}

func TestErrorsAreValues(t *testing.T) {
	_, err := hloc.Load("missing.so")
	expectError(t, err, hloc.ErrUnreadableFile, "missing.so")
	model, session := open(t)
	_, err = model.Bind(hloc.Options{Device: "gpu:0"})
	expectError(t, err, hloc.ErrNoTarget, "cuda")

	out := []any{make([]int32, 2)}
	for words, inputs := range map[string][]any{
		"takes a []int32, not a []float32": {[]float32{1, 2}},
		"not a <nil>":                      {nil},
		"takes 2 elements, not 1":          {[]int32{1}},
		"got 0 inputs":                     {},
	} {
		expectError(t, session.Run(inputs, out), hloc.ErrInvalidArgument, words)
	}
	expectError(t, session.RunEntry("other", nil, nil), hloc.ErrInvalidArgument, "no entry point")
	must(t, session.Close())
	expectError(t, session.Run([]any{[]int32{1, 2}}, out), hloc.ErrInvalidArgument, "closed")
}
