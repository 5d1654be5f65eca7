//go:build !go1.21

package hloc

// These releases have no runtime.Pinner, and never move what is on the heap.
// Holding a pointer here puts its object there, and keeps it.
type pinner struct{ held []any }

func (p *pinner) Pin(pointer any) { p.held = append(p.held, pointer) }

func (p *pinner) Unpin() { p.held = nil }
