"""What hloc raises, and what it warns of."""

from __future__ import annotations


class Error(Exception):
    """The base of them all. `code` is the C API's hloc_status_code, if the runtime gave one."""

    code: int | None = None


class CompileError(Error):
    """The compiler refused the model."""


class InvalidArgumentError(Error, ValueError):
    """An option, or an array's name, shape or type, does not fit the model."""


class FileError(Error, OSError):
    """A file cannot be read or written."""


class ArtifactError(Error):
    """The file is no artifact, is damaged, or has no code for this machine or device."""


class VersionError(ArtifactError):
    """The artifact is newer than this runtime."""


class DeviceError(Error):
    """A GPU, its driver or a library is missing, or has failed."""


class OutOfMemoryError(Error, MemoryError):
    """A device has too little memory."""


class CheckError(Error):
    """An assertion in the graph did not hold."""


class HandlerError(Error):
    """A custom call has no handler, or its handler failed."""


class SolverError(Error):
    """A factorization failed, in a model that was loaded with `check_solvers`."""


class StoppedError(Error):
    """A run was cancelled, or ran out of time."""


class CompileWarning(UserWarning):
    """The compiler had something to say, such as that it moved a node to another device."""


class ConversionWarning(UserWarning):
    """An array was copied to give it the type that the model takes."""


class RecordsDroppedWarning(UserWarning):
    """A watch's URL could not take a record. The run was not affected."""


_CLASSES: dict[int, type[Error]] = {
    1: InvalidArgumentError,
    **dict.fromkeys((2, 16), FileError),
    **dict.fromkeys((3, 5, 6), ArtifactError),
    4: VersionError,
    **dict.fromkeys((7, 8, 9, 11, 13, 21), DeviceError),
    10: OutOfMemoryError,
    14: CheckError,
    **dict.fromkeys((18, 19), HandlerError),
    20: StoppedError,
}


def from_status(code: int, message: str) -> Error:
    error = _CLASSES.get(code, Error)(message)
    error.code = code
    return error
