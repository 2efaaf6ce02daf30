"""Writes Parquet as other programs do, and compares it with what compaction made of it.

usage: pyarrow_files.py write DIR ROWS | compare BEFORE AFTER
"""
import decimal, glob, os, random, sys
import pyarrow as pa, pyarrow.parquet as pq

rng = random.Random(1)
maybe = lambda make: lambda: None if rng.random() < 0.2 else make()
between = lambda low, high: lambda: rng.choice([low, high, rng.randint(low, high)])
signed = lambda bits: between(-(1 << bits - 1), (1 << bits - 1) - 1)
unsigned = lambda bits: between(0, (1 << bits) - 1)
several = lambda make: lambda: [make() for _ in range(rng.randrange(4))]
scaled = lambda digits, scale: lambda: decimal.Decimal(f"{between(1 - 10**digits, 10**digits - 1)()}e-{scale}")
word = lambda: rng.choice(["", "a", "é水", "z" * 70, "w%d" % rng.randrange(1000)])
real = lambda: rng.choice([0.0, -1.5, float("inf"), rng.random()])
flag = lambda: rng.random() < 0.5
small = signed(32)

# Penstock has a type for each of FLAT. It carries OTHER without knowing what the values mean.
FLAT = {
    "flag": (pa.bool_(), flag), "i8": (pa.int8(), signed(8)), "i16": (pa.int16(), signed(16)),
    "i32": (pa.int32(), small), "i64": (pa.int64(), signed(64)),
    "u8": (pa.uint8(), unsigned(8)), "u32": (pa.uint32(), unsigned(32)), "u64": (pa.uint64(), unsigned(64)),
    "f32": (pa.float32(), real), "f64": (pa.float64(), real), "text": (pa.string(), word),
    "d5": (pa.decimal128(5, 2), scaled(5, 2)), "d15": (pa.decimal128(15, 0), scaled(15, 0)), "d38": (pa.decimal128(38, 9), scaled(38, 9)),
    "day": (pa.date32(), between(-700000, 2900000)), "ms": (pa.timestamp("ms"), signed(42)),
    "us": (pa.timestamp("us", "Europe/Paris"), signed(52)), "ns": (pa.timestamp("ns", "UTC"), signed(62)),
    "same": (pa.string(), lambda: "same"), "never": (pa.int64(), lambda: None),
}
OTHER = {
    "bytes": (pa.binary(), lambda: rng.randbytes(rng.randrange(80))), "fixed": (pa.binary(3), lambda: rng.randbytes(3)),
    "uuid": (pa.uuid(), lambda: rng.randbytes(16)), "d50": (pa.decimal256(50, 2), scaled(20, 2)),
    "clock": (pa.time64("us"), between(0, 86399999999)), "span": (pa.duration("s"), small), "nothing": (pa.null(), lambda: None),
    "ints": (pa.list_(pa.int32()), several(maybe(small))), "flags": (pa.list_(pa.bool_()), several(maybe(flag))),
    "grid": (pa.list_(pa.list_(pa.string())), several(maybe(several(word)))),
    "point": (pa.struct([("x", pa.float64()), pa.field("tag", pa.string(), False), ("at", pa.timestamp("ns"))]),
              lambda: {"x": maybe(real)(), "tag": word(), "at": signed(62)()}),
    "pairs": (pa.map_(pa.string(), pa.int64()), lambda: [("k%d" % i, maybe(small)()) for i in range(rng.randrange(3))]),
}

DELTA = {"id": "DELTA_BINARY_PACKED", "i32": "DELTA_BINARY_PACKED", "i64": "DELTA_BINARY_PACKED", "u64": "DELTA_BINARY_PACKED",
         "text": "DELTA_BYTE_ARRAY", "same": "DELTA_LENGTH_BYTE_ARRAY", "bytes": "DELTA_BYTE_ARRAY", "d38": "DELTA_BYTE_ARRAY",
         "flag": "RLE", "ints.list.element": "DELTA_BINARY_PACKED"}
SPLIT = dict.fromkeys(["f32", "f64", "i32", "i64", "d5", "d38", "fixed", "point.x"], "BYTE_STREAM_SPLIT")
# A partition, and the options of each of its files.
WRITERS = {
    "codecs": [{"compression": c} for c in ["none", "snappy", "gzip", "brotli", "lz4", "zstd"]],
    "pages": [{"data_page_version": v, "compression": c, "data_page_size": 64, "write_batch_size": 7, "write_page_checksum": True, "write_page_index": True}
              for v in ["1.0", "2.0"] for c in ["none", "zstd"]],
    "encodings": [{"use_dictionary": False, "column_encoding": e, "data_page_version": v} for e in [None, DELTA, SPLIT] for v in ["1.0", "2.0"]]
                 + [{"dictionary_pagesize_limit": 64, "write_batch_size": 7}],
    "groups": [{"row_group_size": 33}, {"write_statistics": False}],
    "decimals": [{"store_decimal_as_integer": True}] * 2,
    "int96": [{"use_deprecated_int96_timestamps": True, "use_dictionary": d} for d in [True, False]],
}


def write(root, rows):
    for kind, writers in WRITERS.items():
        os.makedirs(f"{root}/{kind}")
        for i, options in enumerate(writers):
            columns = {name: pa.array([maybe(make)() for _ in range(rows)], t) for name, (t, make) in (FLAT | OTHER).items()}
            table = pa.table(columns).add_column(0, pa.field("id", pa.int64(), False), [range(i * rows, (i + 1) * rows)])
            pq.write_table(table, f"{root}/{kind}/{i}.parquet", **options)


def read(folder):
    files = [pq.ParquetFile(path, page_checksum_verification=True) for path in sorted(glob.glob(folder + "/*.parquet"))]
    table = pa.concat_tables([f.read() for f in files])
    table.validate(full=True)
    return files, table


def wrong_statistics(file):
    for g in range(file.num_row_groups):
        group = file.metadata.row_group(g)
        for chunk in map(group.column, range(group.num_columns)):
            name, stats = chunk.path_in_schema, chunk.statistics
            if name not in FLAT or stats is None:
                continue
            column = file.read_row_group(g, [name])[name]
            if stats.has_null_count and stats.null_count != column.null_count:
                yield name + " NULLs"
            if stats.has_min_max and not pa.types.is_temporal(column.type):
                if not all(stats.min <= v <= stats.max for v in column.drop_null().to_pylist()):
                    yield name + " bounds"


def compare(before, after):
    for kind in sorted(os.listdir(before)):
        (_, want), (files, got) = read(f"{before}/{kind}"), read(f"{after}/{kind}")
        wrong = [n for n in want.column_names if got.schema.field(n) != want.schema.field(n) or got[n] != want[n]]
        print(kind, len(files), got.column_names == want.column_names, wrong + list(wrong_statistics(files[0])))


if sys.argv[1] == "write":
    write(sys.argv[2], int(sys.argv[3]))
else:
    compare(*sys.argv[2:])
