package hloc_test

import (
	"errors"
	"os/exec"
	"path/filepath"
	"testing"

	"hloc"
)

func TestSizesThatVary(t *testing.T) {
	path := filepath.Join(t.TempDir(), "rows.so")
	must(t, exec.Command("hloc", "compile", "testdata/rows.mlir", "-o", path,
		"--input-shape", "a=0..4x2", "--input-shape", "b=0..4x2").Run())
	model, err := hloc.Load(path)
	must(t, err)
	defer model.Close()
	expect(t, model.Entries[0].Dimensions[0], hloc.Dimension{Name: "a[0]", Min: 0, Max: 4})
	expect(t, model.Entries[0].Inputs[0].Dims, []string{"a[0]", ""})
	shapes, err := model.OutputShapes("main", [][]int{{3, 2}, {3, 2}, nil})
	must(t, err)
	expect(t, shapes[0], []int{3, 2})

	session, err := model.Bind(hloc.Options{})
	must(t, err)
	defer session.Close()
	numbers, sums := []float32{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}, make([]float32, 8)
	sum, head := hloc.Shaped{Data: sums}, hloc.Shaped{Data: make([]float32, 8)}
	run := func(rows int, keep int32) error {
		x := hloc.Shaped{Data: numbers[:2*rows], Shape: []int{rows, 2}}
		return session.Run([]any{x, x, []int32{keep}}, []any{&sum, &head})
	}
	expect(t, errors.Is(run(5, 1), hloc.ErrInvalidArgument), true)
	must(t, run(3, 1))
	expect(t, sums[:hloc.Count(sum.Shape)], []float32{2, 4, 6, 8, 10, 12})
	expect(t, head.Shape, []int{1, 2})
	must(t, run(0, 0))
	expect(t, sum.Shape, []int{0, 2})
}
