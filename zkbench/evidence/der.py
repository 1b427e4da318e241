"""Putting a timestamp reply into strict DER.

`openssl ts` lists a reply's certificates signer first. DER wants them sorted, and the verifier's
parser insists. No signature covers their order, so sorting them changes nothing that is signed.
"""

_TAGGED_0 = 0xA0


def _split(value: bytes) -> tuple[bytes, list[bytes]]:
    """A constructed value's header, and the values inside it."""

    def sizes(at: int) -> tuple[int, int]:
        first = value[at + 1]
        more = max(first - 0x80, 0)
        return 2 + more, int.from_bytes(value[at + 2 : at + 2 + more]) if more else first

    parts, at = [], sizes(0)[0]
    header = value[:at]
    while at < len(value):
        parts.append(value[at : (at := at + sum(sizes(at)))])
    return header, parts


def with_sorted_certificates(reply: bytes) -> bytes:
    """The same reply in DER's order. Anything else comes back as it is, for a parser to refuse."""
    try:
        signed_data = reply
        for place in (1, 1, 0):  # The reply's token, the token's content, and what that wraps.
            signed_data = _split(signed_data)[1][place]
        certificates = _split(signed_data)[1][3]
        header, each = _split(certificates)
    except IndexError:
        return reply
    is_present = header[0] == _TAGGED_0
    return reply.replace(certificates, header + b"".join(sorted(each)), 1) if is_present else reply
