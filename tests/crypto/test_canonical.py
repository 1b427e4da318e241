import rfc8785
from hypothesis import given
from hypothesis import strategies as st
from pydantic import JsonValue

from zkbench.crypto.canonical import Record

TEXT = st.text(st.characters(max_codepoint=127)) | st.text("a\ufb33\U0001f600", max_size=2)
PLAIN = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**53) + 1, 2**53 - 1) | TEXT,
    lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner),
    max_leaves=12,
)


class Holder(Record):
    value: JsonValue


@given(PLAIN)
def test_a_record_encodes_as_rfc_8785_says(value):
    assert Holder(value=value).encode() == rfc8785.dumps({"value": value})


def test_every_ascii_character_and_keys_that_sort_apart_in_utf_16():
    for value in ({chr(code): chr(code) for code in range(128)}, {"\ufb33": 1, "\U0001f600": 2}):
        assert Holder(value=value).encode() == rfc8785.dumps({"value": value})
