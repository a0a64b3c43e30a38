"""Matrices that are too large to build and are not sparse: stored entries over a background.

In order: `backgrounds`, `overlays`; the analyses `ranges`, `factors`; `gaps`, `linear`, `ranking`;
and `structured`, which is what a variable holds.
"""
