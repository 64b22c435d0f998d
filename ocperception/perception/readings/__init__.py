"""What boxes leave out, read from the frames: looks, gauges, the camera's motion, terrain and scenery."""

from ocperception.perception.readings.reader import FrameReader

__all__ = ["FrameReader"]
