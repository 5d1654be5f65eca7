package hloc

// #include <hloc/hloc.h>
import "C"

import "fmt"

// A Code is a kind of failure. Test for one with errors.Is.
type Code int

// These are the C API's hloc_status_code.
const (
	ErrInvalidArgument Code = C.HLOC_ERROR_INVALID_ARGUMENT
	ErrUnreadableFile  Code = C.HLOC_ERROR_UNREADABLE_FILE
	ErrBadArtifact     Code = C.HLOC_ERROR_BAD_ARTIFACT
	ErrRuntimeTooOld   Code = C.HLOC_ERROR_RUNTIME_TOO_OLD
	ErrUnsupportedCPU  Code = C.HLOC_ERROR_UNSUPPORTED_CPU
	ErrNoTarget        Code = C.HLOC_ERROR_NO_TARGET
	ErrNoDriver        Code = C.HLOC_ERROR_NO_DRIVER
	ErrNoSuchDevice    Code = C.HLOC_ERROR_NO_SUCH_DEVICE
	ErrMissingLibrary  Code = C.HLOC_ERROR_MISSING_LIBRARY
	ErrOutOfMemory     Code = C.HLOC_ERROR_OUT_OF_MEMORY
	ErrDeviceFailure   Code = C.HLOC_ERROR_DEVICE_FAILURE
	ErrBufferOverrun   Code = C.HLOC_ERROR_BUFFER_OVERRUN
	ErrUnsupported     Code = C.HLOC_ERROR_UNSUPPORTED
	ErrCheckFailed     Code = C.HLOC_ERROR_CHECK_FAILED
	ErrNoValue         Code = C.HLOC_ERROR_NO_VALUE
	ErrUnwritableFile  Code = C.HLOC_ERROR_UNWRITABLE_FILE
	ErrMissingHandler  Code = C.HLOC_ERROR_MISSING_HANDLER
	ErrHandlerFailed   Code = C.HLOC_ERROR_HANDLER_FAILED
	ErrStopped         Code = C.HLOC_ERROR_STOPPED
	ErrPeerFailed      Code = C.HLOC_ERROR_PEER_FAILED
)

func (c Code) Error() string { return fmt.Sprintf("hloc: error %d", int(c)) }

// An Error is what every function of this package returns on failure.
type Error struct {
	Code    Code
	Message string
}

func (e *Error) Error() string { return "hloc: " + e.Message }

func (e *Error) Unwrap() error { return e.Code }

func invalid(format string, args ...any) error {
	return &Error{ErrInvalidArgument, fmt.Sprintf(format, args...)}
}

// consume frees a status, and returns what it said.
func consume(status *C.hloc_status) error {
	if status == nil {
		return nil
	}
	defer C.hloc_status_destroy(status)
	return &Error{Code(C.hloc_status_get_code(status)), C.GoString(C.hloc_status_get_message(status))}
}
