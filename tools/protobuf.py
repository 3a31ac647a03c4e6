"""Writes protobuf's wire format, for messages that are made up by hand."""

from __future__ import annotations


def varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + varint(number >> 7)


def field(number: int, *parts: str | bytes) -> bytes:
    """A length-delimited field."""
    content = b"".join(part.encode() if isinstance(part, str) else part for part in parts)
    return varint(number << 3 | 2) + varint(len(content)) + content
