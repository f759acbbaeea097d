"""The release, in a module that every layer may import."""

VERSION = "0.3.0"
