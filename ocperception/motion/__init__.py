"""The motion teacher: where objects are, from frames alone."""

from typing import TYPE_CHECKING

from ocperception.core.exports import lazy_exports

if TYPE_CHECKING:
    from ocperception.motion.settings import TeacherSettings as TeacherSettings
    from ocperception.motion.sources import MotionSource as MotionSource
    from ocperception.motion.teacher import MotionTeacher as MotionTeacher


# Imported on first use, so that reading the settings does not wait for numba.
_HOMES = {"MotionSource": "sources", "MotionTeacher": "teacher", "TeacherSettings": "settings"}
__getattr__, __dir__, __all__ = lazy_exports(__name__, _HOMES)
