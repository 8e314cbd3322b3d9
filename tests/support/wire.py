"""Protobuf below the level of pprofio's messages: fields that profile.proto does not have."""

import dataclasses

from support.pprofio import FIXED32, FIXED64, VARINT, Profile, delimited, split, varint


def _kinds(cls):
    return {field.metadata["number"]: field.metadata["kind"] for field in dataclasses.fields(cls)} | (
        {6: "bytes"} if cls is Profile else {})


def field(number, value):
    return varint(number << 3 | VARINT) + varint(value) if isinstance(value, int) else delimited(number, value)


def with_unknown_fields(data, rng, cls=Profile):
    """Adds a field of a random number and wire type to every message."""
    kinds = _kinds(cls)
    fields = []
    for number, value in split(data):
        kind = kinds[number]
        fields.append(field(number, with_unknown_fields(value, rng, kind) if isinstance(kind, type) else value))
    number = rng.choice([16, 100, 5000, (1 << 29) - 1])
    fields.insert(rng.randint(0, len(fields)), rng.choice([
        field(number, rng.getrandbits(64)), field(number, rng.randbytes(rng.randrange(200))),
        varint(number << 3 | FIXED32) + rng.randbytes(4), varint(number << 3 | FIXED64) + rng.randbytes(8)]))
    return b"".join(fields)


def unknown_fields(data, cls=Profile):
    """The set of (kind of message, field number, value)."""
    kinds, found = _kinds(cls), set()
    for number, value in split(data):
        if number not in kinds:
            found.add((cls.__name__, number, value))
        elif isinstance(kinds[number], type):
            found |= unknown_fields(value, kinds[number])
    return found
