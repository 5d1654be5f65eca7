package hloc_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"hloc"
)

const uniform = `HloModule m
ENTRY e {
  low = f32[] constant(0)
  high = f32[] constant(1)
  ROOT drawn = f32[4] rng(low, high), distribution=rng_uniform
}`

func TestASeedRepeatsRandomNumbers(t *testing.T) {
	path := filepath.Join(t.TempDir(), "uniform.so")
	compiler := exec.Command("hloc", "compile", "-", "-o", path)
	compiler.Stdin = strings.NewReader(uniform)
	must(t, compiler.Run())
	model, err := hloc.Load(path)
	must(t, err)
	defer model.Close()
	draw := func(seed *uint64) (drawn [4]float32) {
		session, err := model.Bind(hloc.Options{Seed: seed})
		must(t, err)
		defer session.Close()
		must(t, session.Run(nil, []any{drawn[:]}))
		return
	}
	seven := uint64(7)
	expect(t, draw(&seven), draw(&seven))
	expect(t, draw(nil) == draw(nil), false)
}
