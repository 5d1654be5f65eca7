// Package hloc runs models that hloc compiled.
//
//	model, err := hloc.Load("model.so")
//	session, err := model.Bind(hloc.Options{Device: "gpu:1"})
//	err = session.Run([]any{x}, []any{y})
//
// Every method may be called from any goroutine. Models and sessions hold
// memory that the collector does not see: close them, in any order.
package hloc

// #cgo pkg-config: hloc
// #include <hloc/hloc.h>
// #include <stdlib.h>
import "C"

import (
	"fmt"
	"strings"
	"sync"
	"unsafe"
)

// A Tensor describes an input, an output or a variable: dense and row-major.
type Tensor struct {
	Name string
	// Type is spelled as in MLIR: "f32", "ui8", "complex<f64>".
	Type string
	// Shape has the bounds of the sizes that vary.
	Shape []int
	// Dims is nil if the shape is fixed. Otherwise it has for each axis a text
	// such as "past + n", or "" where the size is fixed.
	Dims []string
}

// Len is the number of elements, or the most that there can be.
func (t Tensor) Len() int { return Count(t.Shape) }

// Count is the number of elements in a shape.
func Count(shape []int) int {
	count := 1
	for _, size := range shape {
		count *= size
	}
	return count
}

// An Entry is an entry point of a model.
type Entry struct {
	Name            string
	Inputs, Outputs []Tensor
	Dimensions      []Dimension
}

// A Model is a loaded artifact. Its fields must not be changed.
type Model struct {
	// Targets are what it has code for: "cpu:x86-64-v3", "cuda:sm_80,sm_90".
	Targets []string
	// Entries begin with the main one.
	Entries   []Entry
	Variables []Tensor

	lock   sync.RWMutex
	handle *C.hloc_model
}

// Version is the release of the runtime that is loaded, such as "0.1.0".
func Version() string { return C.GoString(C.hloc_version()) }

func checkRuntime() error {
	found := uint32(C.hloc_api_version())
	if found >= C.HLOC_API_VERSION {
		return nil
	}
	return &Error{ErrRuntimeTooOld, fmt.Sprintf(
		"this program needs API version %d of libhloc_runtime, but found version %d (release %s); upgrade the runtime",
		C.HLOC_API_VERSION, found, Version())}
}

// Load loads a .so that hloc compiled. This runs native code from the file.
func Load(path string) (*Model, error) {
	if err := checkRuntime(); err != nil {
		return nil, err
	}
	var handle *C.hloc_model
	err := withText(path, func(path *C.char) error { return consume(C.hloc_model_load(path, nil, &handle)) })
	if err != nil {
		return nil, err
	}

	model := &Model{handle: handle}
	for i := C.size_t(0); i < C.hloc_model_num_targets(handle); i++ {
		model.Targets = append(model.Targets, C.GoString(C.hloc_model_target_name(handle, i)))
	}
	for i := C.size_t(0); i < C.hloc_model_num_entries(handle); i++ {
		model.Entries = append(model.Entries, Entry{
			Name:       C.GoString(C.hloc_model_entry_name(handle, i)),
			Inputs:     describe(func(j C.size_t) *C.hloc_tensor_info { return C.hloc_model_input(handle, i, j) }),
			Outputs:    describe(func(j C.size_t) *C.hloc_tensor_info { return C.hloc_model_output(handle, i, j) }),
			Dimensions: listDimensions(handle, i),
		})
	}
	model.Variables = describe(func(i C.size_t) *C.hloc_tensor_info { return C.hloc_model_variable(handle, i) })
	return model, nil
}

// Close frees the model once its sessions are closed too.
func (m *Model) Close() error {
	m.lock.Lock()
	defer m.lock.Unlock()
	C.hloc_model_destroy(m.handle)
	m.handle = nil
	return nil
}

func (m *Model) findEntry(name string) (int, error) {
	for index, entry := range m.Entries {
		if entry.Name == name {
			return index, nil
		}
	}
	return 0, invalid("the model has no entry point %q", name)
}

func describe(get func(C.size_t) *C.hloc_tensor_info) []Tensor {
	var tensors []Tensor
	for info := get(0); info != nil; info = get(C.size_t(len(tensors))) {
		tensor := Tensor{Name: C.GoString(info.name), Type: C.GoString(C.hloc_element_type_name(info.element_type))}
		for _, size := range unsafe.Slice(info.dims, info.rank) {
			tensor.Shape = append(tensor.Shape, int(size))
		}
		if info.dim_texts != nil {
			for _, text := range unsafe.Slice(info.dim_texts, info.rank) {
				tensor.Dims = append(tensor.Dims, C.GoString(text))
			}
		}
		tensors = append(tensors, tensor)
	}
	return tensors
}

// withText lends a C string to use.
func withText(text string, use func(*C.char) error) error {
	if strings.ContainsRune(text, 0) {
		return invalid("%q holds a zero byte", text)
	}
	copied := C.CString(text)
	defer C.free(unsafe.Pointer(copied))
	return use(copied)
}
