"""The messages for an OSError. Python gives the system's own words for one only in English."""

import errno
import os

from glasstree.language import join_sentences, tr, tr_noop

_REASON_BY_NUMBER = {
    errno.EACCES: tr_noop("Permission denied."),
    errno.EADDRINUSE: tr_noop("Address already in use."),
    errno.EBADF: tr_noop("Bad file descriptor."),
    errno.EBUSY: tr_noop("Device or resource busy."),
    errno.EDQUOT: tr_noop("Disk quota exceeded."),
    errno.EEXIST: tr_noop("File exists."),
    errno.EFBIG: tr_noop("File too large."),
    errno.EINVAL: tr_noop("Invalid argument."),
    errno.EIO: tr_noop("Input/output error."),
    errno.EISDIR: tr_noop("Is a directory."),
    errno.ELOOP: tr_noop("Too many levels of symbolic links."),
    errno.EMFILE: tr_noop("Too many open files."),
    errno.ENAMETOOLONG: tr_noop("File name too long."),
    errno.ENOENT: tr_noop("No such file or directory."),
    errno.ENOSPC: tr_noop("No space left on device."),
    errno.ENOTDIR: tr_noop("Not a directory."),
    errno.EPERM: tr_noop("Operation not permitted."),
    errno.EROFS: tr_noop("Read-only file system."),
}


def describe_os_error(error: OSError) -> str:
    message = _reason(error)
    if error.filename:
        message = tr("{file}: {message}", file=os.fsdecode(error.filename), message=message)
    if isinstance(error, FileNotFoundError | IsADirectoryError | NotADirectoryError):
        message = join_sentences([message, tr("Check the path.")])
    return message


def _reason(error: OSError) -> str:
    """A text that is not the usual one for its number may say more, as a library's does, so it is kept."""
    if error.errno in _REASON_BY_NUMBER and error.strerror == os.strerror(error.errno):
        return tr(_REASON_BY_NUMBER[error.errno])
    return f"{error.strerror or error}."
