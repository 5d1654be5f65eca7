//go:build go1.21

package hloc

import "runtime"

type pinner = runtime.Pinner
