"""A private build of ALE that notes which layers lit each pixel, in lockstep with the released one."""
