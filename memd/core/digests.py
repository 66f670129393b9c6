"""Short hashes. Many are stored or are part of an id, so a change to one is a change of format."""

import hashlib


def hex_digest(data: str | bytes, size: int) -> str:
    """`size` is in bytes, so the result has twice as many characters."""
    encoded = data.encode(errors="replace") if isinstance(data, str) else data
    return hashlib.blake2b(encoded, digest_size=size).hexdigest()
