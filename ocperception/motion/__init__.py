"""The motion teacher: where objects are, from frames alone."""

from typing import TYPE_CHECKING

from ocperception.core.exports import lazy_exports

if TYPE_CHECKING:
    from ocperception.motion.settings import TeacherSettings
    from ocperception.motion.sources import MotionSource
    from ocperception.motion.teacher import MotionTeacher

__all__ = ["MotionSource", "MotionTeacher", "TeacherSettings"]

# Imported on first use, so that reading the settings does not wait for numba.
__getattr__ = lazy_exports(
    __name__,
    {
        "MotionSource": "ocperception.motion.sources",
        "MotionTeacher": "ocperception.motion.teacher",
        "TeacherSettings": "ocperception.motion.settings",
    },
)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
