# REQUIRES: chromium, opencl
# RUN: rm -rf %t && mkdir %t && cd %t
# RUN: %python %s %root/test/Released/Inputs/digits-opencl.plan
"""Opens pages in headless Chromium, and checks what their scripts have drawn."""

import html
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

# Each would change the page if it were taken for markup, a script or a template.
STEM = "</script><script>document.title = 'ran'</script>"
LEFT = "<!--<script><img src=x onerror=\"document.title = 'ran'\">"
RIGHT = "{{script}} ${alert(1)} &amp; \\u003c \u2028 名前"
INPUT = '"><svg onload=alert(1)>'
DEVICE = "<b>device</b>"

# Runs before the page's own script, and reports once each step has had its effect.
DRIVER = """<script>
const errors = [];
addEventListener("error", (event) => errors.push(event.message));
addEventListener("securitypolicyviolation", (event) => errors.push(event.blockedURI));
const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((element) => element.textContent);
const boxes = (selector) => all(selector).map((element) => element.getBoundingClientRect());
const send = (element, type) => new Promise((resolve) => {
  element.dispatchEvent(new Event(type, { bubbles: true }));
  setTimeout(resolve, 50);
});
const observe = () => ({
  errors, title: document.title, summary: texts("#summary dd"),
  tags: [...new Set(all("body *").map((element) => element.localName))],
  scripts: all("script").length,
  sections: texts("section:not([hidden]) h2"), notes: texts("main .note"),
  nodes: texts(".node title"), nodeBoxes: boxes(".node rect"),
  rows: all("#layers tbody tr").length, tensors: boxes("#memory .mark"),
  bars: boxes("#timeline .mark"), dots: boxes("#roofline .mark"),
  heading: texts("#detail h2"), detail: texts("#detail li"), source: texts("#detail > pre"),
  selected: all(".selected").map((element) => element.dataset.dispatch),
  hasNaN: /NaN|Infinity|undefined/.test(document.getElementById("columns").innerHTML),
});
addEventListener("load", async () => {
  const seen = [observe()];
  for (const row of all("#layers tbody tr")) {
    await send(row, "click");
    seen.push(observe());
  }
  const menu = document.querySelector("#shapes select");
  menu.selectedIndex = 0;
  await send(menu, "change");
  document.body.textContent = JSON.stringify([...seen, observe()]);
});
</script>"""


def call(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def browse(plan, *flags):
    """Returns the page as it opens, after a click on each row, and with its first shapes."""
    assert call("convc", "inspect", plan, "--html", "page.html", *flags) == ""
    page = Path("page.html").read_text()
    Path("driven.html").write_text(page.replace("</head>", DRIVER + "</head>", 1))
    dom = call(
        *("chromium", "--headless", "--no-sandbox", "--disable-gpu"),
        *("--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"),
        *("--user-data-dir=browser", "--window-size=1400,900"),
        *("--virtual-time-budget=20000", "--dump-dom"),
        Path("driven.html").resolve().as_uri(),
    )
    seen = json.loads(html.unescape(re.search("<body>(.*)</body>", dom, re.DOTALL)[1]))
    for state in seen:
        assert not state["errors"] and not state["hasNaN"], state
        assert state["title"] == f"{Path(plan).name} · convc"
        assert state["scripts"] == 3 and not {"img", "b"} & set(state["tags"])
    return seen[0], seen[1:-1], seen[-1]


def overlap(a, b):
    sides = ("left", "right"), ("top", "bottom")
    return all(
        min(a[end], b[end]) - max(a[start], b[start]) > 0.5 for start, end in sides
    )


def assert_apart(boxes):
    assert not any(overlap(a, b) for i, a in enumerate(boxes) for b in boxes[:i])


def save_model():
    """A stem, two branches that are concatenated, and a pool."""
    nodes = [
        helper.make_node("Conv", [INPUT, "w"], ["c"], STEM, pads=[1] * 4),
        helper.make_node("Relu", ["c"], ["s"], "activation"),
        helper.make_node("Conv", ["s", "w"], ["l"], LEFT, pads=[1] * 4),
        helper.make_node("Conv", ["s", "v"], ["r"], RIGHT),
        helper.make_node("Concat", ["l", "r"], ["j"], axis=1),
        helper.make_node("MaxPool", ["j"], ["y"], "NOT-UTF8", kernel_shape=[2, 2]),
    ]
    weights = [
        numpy_helper.from_array(np.ones((8, 8, size, size), np.float32), name)
        for name, size in [("w", 3), ("v", 1)]
    ]
    x = helper.make_tensor_value_info(INPUT, onnx.TensorProto.FLOAT, ["n", 8, 16, 16])
    y = helper.make_empty_tensor_value_info("y")
    model = helper.make_model(helper.make_graph(nodes, "g", [x], [y], weights))
    data = model.SerializeToString().replace(b"NOT-UTF8", b"pool\xff\xfe\xc0\x80")
    Path("model.onnx").write_bytes(data)


def compile_model(plan, *flags):
    command = ["convc", "compile", "model.onnx", "-o", plan, "--target=generic"]
    call(*command, "--conv-algo=direct", *flags)
    return json.loads(call("convc", "inspect", plan, "--json"))


save_model()
shapes = ["--input-shape=1x8x16x16", "--variant=2x8x16x16"]
description = compile_model("<i>.plan", *shapes)
assert [v["inputs"][0]["shape"][0] for v in description["variants"]] == [1, 2]
dispatches = description["variants"][1]["dispatches"]
times = [10, 40, 20, 30]
measured = [
    dispatch | {"time_us": time, "bytes": 4096}
    for dispatch, time in zip(dispatches, times, strict=True)
]
Path("profile.json").write_text(json.dumps({"device": DEVICE, "dispatches": measured}))
opened, clicked, switched = browse("<i>.plan", "--profile", "profile.json")

# The page opens on the shapes that were profiled.
assert f"{INPUT}: float32 2×8×16×16" in opened["summary"]
assert f"{INPUT}: float32 1×8×16×16" in switched["summary"]
assert {"Timeline", "Roofline"} == set(opened["sections"]) - set(switched["sections"])

# The branches lie side by side, between the stem and the pool.
names = [text.split("\n")[0] for text in opened["nodes"]]
assert names[:4] == [INPUT, STEM, LEFT, RIGHT] and names[4].startswith("pool\ufffd"), (
    names
)
tops = [box["top"] for box in opened["nodeBoxes"]]
assert tops[0] < tops[1] < tops[2] == tops[3] < tops[4] < tops[5], tops
assert_apart(opened["nodeBoxes"])

# The stem's result and the concatenation, of twice its size, are live together.
stem, joined = opened["tensors"]
assert abs(joined["height"] / stem["height"] - 2) < 0.01
assert stem["left"] < joined["left"] < stem["right"] < joined["right"]
assert_apart(opened["tensors"])

widths = np.array([bar["width"] for bar in opened["bars"]])
assert np.allclose(widths / widths[0], np.array(times) / times[0], rtol=0.01)
assert any(note.startswith(f"100 µs on {DEVICE}") for note in opened["notes"])
assert len(opened["dots"]) == 3

for index, (state, dispatch) in enumerate(zip(clicked, dispatches, strict=True)):
    assert state["heading"] == [names[index + 1]]
    assert set(state["selected"]) == {str(index)}
    assert f"kernel void {dispatch['kernel']}(" in state["source"][0]
    assert f"{times[index]} µs" in state["detail"]
detail = "\n".join(clicked[0]["detail"])
assert "node 'activation' (Relu)" in detail and "#schedule.direct<" in detail
assert "chose direct under --conv-algo; estimates for generic" in detail

compile_model("images.plan", "--storage=image")
opened, _, _ = browse("images.plan")
assert any(note.startswith("The pool has") for note in opened["notes"])
assert opened["tensors"]
assert_apart(opened["tensors"])

# Each set of kernels is drawn alone, and the runtime's own ports are left out.
model = onnx.load("model.onnx")
model.graph.input[0].type.tensor_type.shape.dim[2].dim_param = "h"
onnx.save(model, "model.onnx")
sets = compile_model("ranges.plan", "--input-shape=1x8x4..32x16")["kernel_sets"]
call("convc-run", "ranges.plan", "--profile", "profile.json", "--json")
opened, _, switched = browse("ranges.plan", "--profile", "profile.json")
assert (opened["rows"], switched["rows"]) == (
    sets[-1]["dispatches"],
    sets[0]["dispatches"],
)
assert f"{INPUT}: float32 1×8×4×16" in switched["summary"]

# The first plans do not say which dispatch reads which.
opened, clicked, _ = browse(sys.argv[1])
assert not opened["nodes"] and "Compile the model again" in opened["notes"][0]
assert opened["tensors"] and len(clicked) == opened["rows"] > 0
