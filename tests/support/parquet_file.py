"""A Parquet file of one column of times, as no version of DuckDB writes them."""

import struct

INT64, INT96 = 2, 3
REQUIRED = 0
NANOSECONDS = {3: {}}
DAY = 86_400 * 10**9
JULIAN_EPOCH = 2_440_588


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


class Long(int):
    pass


def thrift(value):
    """The type and the bytes of a value in the compact protocol. A dict is a struct."""
    if isinstance(value, bool):
        return 1 if value else 2, b""
    if isinstance(value, int):
        return 6 if isinstance(value, Long) else 5, varint(2 * value)
    if isinstance(value, bytes):
        return 8, varint(len(value)) + value
    if isinstance(value, list):
        return 9, bytes([len(value) << 4 | thrift(value[0])[0]]) + b"".join(thrift(each)[1] for each in value)
    fields = [(number - last, *thrift(value[number])) for last, number in zip([0, *value], value)]
    return 12, b"".join(bytes([step << 4 | kind]) + data for step, kind, data in fields) + b"\0"


def of_nanoseconds(kind, groups, nested=False):
    """Each of the row groups is a list of numbers. The kind is timestamp, timestamptz, time or int96."""
    physical = INT96 if kind == "int96" else INT64
    column = {1: physical, 3: REQUIRED, 4: b"at"}
    if kind != "int96":
        column[10] = {7 if kind == "time" else 8: {1: kind == "timestamptz", 2: NANOSECONDS}}
    outer = [{3: REQUIRED, 4: b"event", 5: 1}] if nested else []
    data, described = b"PAR1", []
    for group in groups:
        pack = (lambda n: struct.pack("<qi", n % DAY, n // DAY + JULIAN_EPOCH)) if kind == "int96" else struct.Struct("<q").pack
        values = b"".join(map(pack, group))
        page = thrift({1: 0, 2: len(values), 3: len(values), 5: {1: len(group), 2: 0, 3: 3, 4: 3}})[1] + values
        rows, size, start = Long(len(group)), Long(len(page)), Long(len(data))
        chunk = {1: physical, 2: [0], 3: [each[4] for each in [*outer, column]], 4: 0, 5: rows, 6: size, 7: size, 9: start}
        described.append({1: [{2: start, 3: chunk}], 2: size, 3: rows})
        data += page
    footer = thrift({1: 2, 2: [{4: b"schema", 5: 1}, *outer, column], 3: Long(sum(map(len, groups))), 4: described})[1]
    return data + footer + struct.pack("<I", len(footer)) + b"PAR1"
