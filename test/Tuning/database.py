"""Reading, choosing from and merging databases, none of which needs a device."""

# RUN: env PYTHONPATH=%S/Inputs %python %s %t

import json
import subprocess
from pathlib import Path

from tuning import INPUTS, MODEL, NO_DEVICE, convc, get_algorithms, mock, read_layers

FIXTURE = Path(__file__).parent.parent / "Released/Inputs/version-1.json"
TEXT = FIXTURE.read_text()
TUNED = ["direct", *["winograd-2"] * 6]


def edit(name, *changes):
    text = TEXT
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    Path(name).write_text(text)
    return name


def build(database, *flags, model=MODEL, status=0):
    return convc(
        "compile",
        model,
        "-o",
        "a.plan",
        "--tuning-db",
        database,
        *flags,
        status=status,
        env=NO_DEVICE,
    )


# Every later convc must go on reading the fixture, with the same meaning.
assert build(FIXTURE) == ""
assert get_algorithms("a.plan")[:7] == TUNED
assert build(FIXTURE, "--explain").count("as tuned") == 3
build(FIXTURE, "--conv-algo", "implicit-gemm")
assert get_algorithms("a.plan")[:3] == ["implicit-gemm"] * 3
assert "no entry of" in build(FIXTURE, "--target", "mali")

# Measured times decide fusion. The pair is slow as stages, whatever its estimate.
*_, pointwise, _, depthwise = read_layers(FIXTURE)
stages = [
    "#graph.schedule<depthwise, tile = [4, 1, 1], workgroup = [2, 1, 1]>",
    "#graph.schedule<pointwise, tile = [4, 1, 1], workgroup = [2, 1, 1], resident = true>",
    "#graph.tiling<box = [1, 8, 5, 5], items = 64>",
]
entry = json.dumps({"stages": stages, "microseconds": 50})
SLOW = ('"layers": {', f'"layers": {{"{depthwise}, then {pointwise}": {entry},')
build(edit("together.json", SLOW), model=INPUTS / "pair.mlir")
assert get_algorithms("a.plan")[1:] == ["direct"]
build(edit("apart.json", SLOW, ("6.75", "7.25")), model=INPUTS / "pair.mlir")
assert get_algorithms("a.plan")[1:] == ["depthwise", "pointwise"]

# An entry that cannot apply is left to the cost model.
for change, why in [
    ((", winograd = 2", ""), "pointwise needs an unpadded 1x1"),
    (("[4, 8, 1]", "[4, 512, 1]"), "its work-group is too large"),
    (("winograd = 2", "winograd = 2, half = true"), "it needs half arithmetic"),
]:
    assert f"ignores its tuned schedule: {why}" in build(edit("illegal.json", change))
halves = edit("halves.json", change, ('"base"', '"half_arithmetic": true, "base"'))
assert "ignores its tuned schedule: it multiplies in half precision" in build(halves)

# The faster entry wins, in either order.
other = edit("other.json", ("5.5", "5.0"), ("9.25", "9.5"), ("[4, 8, 1]", "[2, 8, 1]"))
convc("merge-tuning", FIXTURE, other, "-o", "ab.json")
convc("merge-tuning", other, FIXTURE, "-o", "ba.json")
assert Path("ab.json").read_text() == Path("ba.json").read_text()
first, second, *_ = read_layers("ab.json").values()
assert first["microseconds"] == 5.0 and "[2, 8, 1]" in first["schedule"]
assert second["microseconds"] == 9.25 and "[4, 8, 1]" in second["schedule"]
mali = edit("mali.json", ('"name": "Example GPU"', '"name": "mali"'))
assert "use a file for each" in convc("merge-tuning", mali, "-o", "ab.json", status=1)

# Writers at once lose nothing.
files = [edit(f"{i}.json", ("Example", f"Board{i}")) for i in range(12)]
writers = [
    subprocess.Popen(["convc", "merge-tuning", file, "-o", "all.json"])
    for file in files
]
assert [writer.wait() for writer in writers] == [0] * 12
assert len(json.loads(Path("all.json").read_text())["devices"]) == 12

assert "Board3 GPU (driver 1.0); Board4 GPU" in build("all.json", status=1)
assert "matches no device" in build("all.json", "--device", "phone", status=1)
build("all.json", "--device", "board7")
assert json.loads(convc("inspect", "--json", "a.plan"))["target"] == "Board7 GPU"

# A bad file is an error, and stays as it is.
assert "no such file" in build("missing.json", status=1)
for change, why in [
    ((TEXT, ""), "the file is empty"),
    ((TEXT, TEXT[:300]), "not valid JSON"),
    ((TEXT, "[" * 100000), "nests too deeply"),
    ((TEXT, "{}"), 'expected "format_version"'),
    (('"format_version": 1', '"format_version": 3'), "upgrade convc"),
    (('"driver"', '"drover"'), "expected each device"),
    (("nvidia-sm90", "abacus"), "unknown target"),
    (("tile = [4, 1, 2]", "tile = [0]"), "to be a schedule"),
    (("9.25", "-1"), "positive number"),
]:
    before = Path(edit("bad.json", change)).read_text()
    assert why in build("bad.json", status=1)
    assert why in build("bad.json", "--tune", 5, *mock(), status=1)
    assert why in convc("merge-tuning", FIXTURE, "-o", "bad.json", status=1)
    assert Path("bad.json").read_text() == before

assert "would overwrite" in build("./a.plan", "--tune", 5, *mock(), status=1)
assert "cannot write" in build("no/folder.json", "--tune", 5, *mock(), status=1)
for flags in [["--tune", "0"], ["--tune", "nan"], ["--runner", "env"]]:
    build(FIXTURE, *flags, status=2)

assert "must name a file" in convc("merge-tuning", "db.json", "-o", "-", status=1)
