package hloc

import (
	"reflect"
	"unsafe"
)

// The types that are missing here are narrower than a byte, or 8-bit floats.
var kinds = map[string]reflect.Kind{
	"i1": reflect.Bool,
	"i8": reflect.Int8, "i16": reflect.Int16, "i32": reflect.Int32, "i64": reflect.Int64,
	"ui8": reflect.Uint8, "ui16": reflect.Uint16, "ui32": reflect.Uint32, "ui64": reflect.Uint64,
	"f16": reflect.Uint16, "bf16": reflect.Uint16, "f32": reflect.Float32, "f64": reflect.Float64,
	"complex<f32>": reflect.Complex64, "complex<f64>": reflect.Complex128,
}

// viewAs returns the address and the size in bytes of a slice that fits tensor.
func viewAs(tensor Tensor, slice any) (unsafe.Pointer, uintptr, error) {
	kind, isKnown := kinds[tensor.Type]
	if !isKnown {
		kind = reflect.Uint8
	}
	value := reflect.ValueOf(slice)
	if value.Kind() != reflect.Slice || value.Type().Elem().Kind() != kind {
		return nil, 0, invalid("'%s' is %s%v, so it takes a []%s, not a %T", tensor.Name, tensor.Type, tensor.Shape, kind, slice)
	}
	if tensor.Dims == nil && value.Len() != tensor.Len() {
		return nil, 0, invalid("'%s' is %s%v, so it takes %d elements, not %d", tensor.Name, tensor.Type, tensor.Shape, tensor.Len(), value.Len())
	}
	if value.Len() == 0 {
		return nil, 0, nil
	}
	return value.UnsafePointer(), uintptr(value.Len()) * value.Type().Elem().Size(), nil
}
