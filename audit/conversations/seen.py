class Seen:
    """A set of eight-byte keys that takes eight bytes for each, since a large log has millions."""

    def __init__(self) -> None:
        self._buckets: dict[bytes, bytearray] = {}

    def __contains__(self, key: bytes) -> bool:
        return key in self._buckets.get(key[:2], b"")

    def add(self, key: bytes) -> None:
        self._buckets.setdefault(key[:2], bytearray()).extend(key)

    def add_all(self, keys: bytes) -> None:
        for start in range(0, len(keys), 8):
            self.add(keys[start : start + 8])
