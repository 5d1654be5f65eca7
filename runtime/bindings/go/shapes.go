package hloc

// #include <hloc/hloc.h>
// #include <stdlib.h>
import "C"

import "unsafe"

// A Dimension is a size that each run chooses, through the shapes of its inputs.
type Dimension struct {
	Name     string
	Min, Max int
}

// Shaped is a slice with its shape, which an input needs if that varies. The
// elements are dense, and the slice may be longer than they are.
//
// As an output it is given by pointer, and the run sets its Shape.
type Shaped struct {
	Data  any
	Shape []int
}

// split gives the slice of an input or an output, and its shape or nil.
func split(tensor any) (any, []int) {
	if shaped, isShaped := tensor.(*Shaped); isShaped && shaped != nil {
		tensor = *shaped
	}
	if shaped, isShaped := tensor.(Shaped); isShaped {
		return shaped.Data, shaped.Shape
	}
	return tensor, nil
}

func listDimensions(model *C.hloc_model, entry C.size_t) []Dimension {
	var dimensions []Dimension
	for i := C.size_t(0); i < C.hloc_model_num_dimensions(model, entry); i++ {
		info := C.hloc_model_dimension(model, entry, i)
		dimensions = append(dimensions, Dimension{C.GoString(info.name), int(info.min), int(info.max)})
	}
	return dimensions
}

// OutputShapes says what an entry point would give for inputs of these shapes,
// one for each; nil stands for one that is fixed. A size that depends on data is
// at its bound.
func (m *Model) OutputShapes(entry string, inputs [][]int) ([][]int, error) {
	index, err := m.findEntry(entry)
	if err != nil {
		return nil, err
	}
	m.lock.RLock()
	defer m.lock.RUnlock()
	if m.handle == nil {
		return nil, invalid("the model is closed")
	}
	var memory scratch
	defer memory.free()
	buffers := allocate[C.hloc_buffer](&memory, len(inputs))
	for i, shape := range inputs {
		setShape(&memory, &buffers[i], shape)
	}
	return collectShapes(m.Entries[index].Outputs, func(dims **C.int64_t, count C.size_t) *C.hloc_status {
		return C.hloc_model_output_dims(m.handle, C.size_t(index), &buffers[0], C.size_t(len(inputs)), dims, count)
	})
}

// scratch is C's memory, which may point to what is pinned.
type scratch []unsafe.Pointer

// allocate gives zeros. One more than count gives an empty list an address too.
func allocate[T any](memory *scratch, count int) []T {
	var element T
	block := C.malloc(C.size_t(count+1) * C.size_t(unsafe.Sizeof(element)))
	*memory = append(*memory, block)
	bytes := unsafe.Slice((*byte)(block), uintptr(count+1)*unsafe.Sizeof(element))
	for i := range bytes {
		bytes[i] = 0
	}
	return unsafe.Slice((*T)(block), count+1)
}

func (memory *scratch) free() {
	for _, block := range *memory {
		C.free(block)
	}
}

func setShape(memory *scratch, buffer *C.hloc_buffer, shape []int) {
	if shape == nil {
		return
	}
	dims := allocate[C.int64_t](memory, len(shape))
	for axis, size := range shape {
		dims[axis] = C.int64_t(size)
	}
	buffer.rank, buffer.dims = C.size_t(len(shape)), &dims[0]
}

func collectShapes(outputs []Tensor, query func(**C.int64_t, C.size_t) *C.hloc_status) ([][]int, error) {
	var memory scratch
	defer memory.free()
	places := allocate[*C.int64_t](&memory, len(outputs))
	for i, output := range outputs {
		places[i] = &allocate[C.int64_t](&memory, len(output.Shape))[0]
	}
	if err := consume(query(&places[0], C.size_t(len(outputs)))); err != nil {
		return nil, err
	}
	shapes := make([][]int, len(outputs))
	for i, output := range outputs {
		for _, size := range unsafe.Slice(places[i], len(output.Shape)) {
			shapes[i] = append(shapes[i], int(size))
		}
	}
	return shapes, nil
}

// tellShapes sets the Shape of the outputs that have one, after their run.
func (s *Session) tellShapes(index int, outputs []any) (err error) {
	var shapes [][]int
	for i, output := range outputs {
		shaped, isShaped := output.(*Shaped)
		if !isShaped {
			continue
		}
		if shapes == nil {
			shapes, err = collectShapes(s.model.Entries[index].Outputs, func(dims **C.int64_t, count C.size_t) *C.hloc_status {
				return C.hloc_session_output_dims(s.handle, C.size_t(index), dims, count)
			})
		}
		if err != nil {
			return err
		}
		shaped.Shape = shapes[i]
	}
	return nil
}
