"""NIST's response files, and others of that form, from the cryptography-vectors package."""

import functools

import cryptography_vectors


class Record(dict):
    """Values by lower-case name. As attributes, they are decoded from hex."""

    def __getattr__(self, name):
        if name not in self:
            raise AttributeError(name)
        return bytes.fromhex(self[name])


@functools.cache
def records(path, *last):
    """A record ends at a name in `last`, and keeps earlier values. `section` is the latest [heading]."""
    found, values = [], {}
    with cryptography_vectors.open_vector_file(path, "r") as file:
        for line in file:
            name, _, value = (part.strip() for part in line.strip("[]\r\n").partition("="))
            values[name.lower()] = value
            if line.startswith("["):
                values["section"] = name
            elif name.lower() in last:
                found.append(Record(values, last=name.lower()))
    assert found
    return found


def hash_vectors(name, length):
    """(message, digest) pairs. `length` is Short or Long."""
    path = f"hashes/{'SHA1' if name == 'sha1' else 'SHA2'}/{name.upper()}{length}Msg.rsp"
    return [(each.msg[: int(each["len"]) // 8], each.md) for each in records(path, "md")]
