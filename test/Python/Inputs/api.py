"""Tests the installed package, and the programs that it puts on the PATH."""

import contextlib
import io
import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import tracemalloc
import unittest
import warnings
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from numpy.testing import assert_array_equal

import convc

ROOT = Path(__file__).parents[3]
DIGITS = ROOT / "examples/digits.onnx"
DIGIT = ROOT / "examples/digit.npy"
# Gives a - b and a * b.
PAIR = ROOT / "test/Tools/convc-run/Inputs/model.mlir"
SHAPE = (1, 3, 2, 4)
A = np.arange(24, dtype=np.float32).reshape(SHAPE)
B = A * A + 1


def setUpModule():
    global pair
    os.chdir(unittest.enterModuleContext(tempfile.TemporaryDirectory()))
    pair = convc.load(convc.compile(PAIR))


def load_reshape(element):
    source, result = f"tensor<2x3x{element}>", f"tensor<6x{element}>"
    Path("reshape.mlir").write_text(f"""
        func.func @main(%x: {source}) -> {result} {{
          %y = graph.reshape %x : {source} -> {result}
          return %y : {result}
        }}""")
    return convc.load(convc.compile("reshape.mlir"))


class Compile(unittest.TestCase):
    def test_classifies_a_digit(self):
        plan = convc.compile(DIGITS, "-my plan é")
        self.assertEqual(plan, Path("-my plan é"))
        (scores,) = convc.load(plan).run(np.load(DIGIT))
        self.assertAlmostEqual(scores[0, 7], 0.97976, places=4)

    def test_options_are_the_flags(self):
        flags = "--target mali --precision f16 --weights int8 --weight-block 16 --input-shape 1x1x8x8"
        subprocess.run(
            ["convc", "compile", DIGITS, "-o", "flags.plan", *flags.split()], check=True
        )
        options = {"target": "mali", "precision": "f16", "weights": "int8"}
        plan = convc.compile(
            DIGITS, **options, weight_block=16, input_shape=(1, 1, 8, 8), layout=None
        )
        self.assertEqual(plan, Path("flags.plan").read_bytes())

    def test_lists_and_dictionaries(self):
        plan = convc.compile(PAIR, input_shape={"a": SHAPE, "b": list(SHAPE)})
        self.assertEqual(plan, convc.compile(PAIR, input_shape=["a=1x3x2x4"]))
        with self.assertRaisesRegex(convc.Error, "1x3x2x5"):
            convc.compile(PAIR, input_shape={"b": np.array([1, 3, 2, 5])})

    def test_remarks_go_to_standard_error(self):
        with contextlib.redirect_stderr(io.StringIO()) as messages:
            convc.compile(DIGITS, explain=True, dump_dir=Path("dump"))
        self.assertIn("remark", messages.getvalue())
        self.assertTrue(list(Path("dump").glob("*.cl")))

    def test_errors(self):
        with self.assertRaisesRegex(convc.Error, "missing.onnx"):
            convc.compile("missing.onnx", "missing.plan")
        self.assertFalse(Path("missing.plan").exists())
        with self.assertRaisesRegex(convc.Error, "--precison"):
            convc.compile(DIGITS, precison="f16")
        with self.assertRaisesRegex(TypeError, "found bytes; save"):
            convc.compile(DIGITS.read_bytes())
        with self.assertRaisesRegex(TypeError, "is for a PyTorch module"):
            convc.compile(DIGITS, example_inputs=A)


class Load(unittest.TestCase):
    def test_describes_the_model(self):
        self.assertEqual(pair.inputs[1], convc.Port("b", np.dtype("float32"), SHAPE))
        self.assertEqual(
            [port.name for port in pair.outputs], ["difference", "product"]
        )
        devices = subprocess.check_output(["convc", "devices"], text=True)
        self.assertIn(pair.device, devices)

    def test_errors(self):
        plan = convc.compile(PAIR)
        for source, message in [
            ("missing.plan", "missing.plan"),
            (DIGITS, "plan"),
            (plan[:-1], "truncated"),
            (b"", "plan"),
        ]:
            with self.assertRaisesRegex(convc.Error, message):
                convc.load(source)
        with self.assertRaisesRegex(convc.Error, "no such thing"):
            convc.load(plan, device="no such thing")

    def test_refuses_a_fork(self):
        with multiprocessing.get_context("fork").Pool(1) as pool:
            result = pool.apply_async(convc.load, [convc.compile(PAIR)])
            with self.assertRaisesRegex(convc.Error, "spawn"):
                result.get(timeout=60)


class Run(unittest.TestCase):
    def check(self, outputs, a=A):
        assert_array_equal(outputs, [a - B, a * B], strict=True)

    def test_names(self):
        self.check(pair.run(A, B))
        self.check(pair.run(b=B, a=A))
        self.check(pair.run(B, a=A))
        for arrays, named in [([A], {}), ([A, B, B], {}), ([A, B], {"c": B})]:
            with self.assertRaisesRegex(TypeError, r"each of \['a', 'b'\]"):
                pair.run(*arrays, **named)

    def test_any_order_and_float_type(self):
        for a in [
            np.asfortranarray(A),
            A[..., ::-1].copy()[..., ::-1],
            np.repeat(A, 2, axis=2)[:, :, ::2],
            np.frombuffer(b"x" + A.tobytes(), np.float32, offset=1).reshape(SHAPE),
            A.astype(">f4"),
            A.astype(np.float16),
            np.asfortranarray(A, np.float64),
            A.tolist(),
        ]:
            self.check(pair.run(a, B))
        self.check(pair.run(np.broadcast_to(2.0, SHAPE), B), np.float32(2))

    def test_other_ports(self):
        for element, dtype in [
            ("f16", "float16"),
            ("i8", "int8"),
            ("ui8", "uint8"),
            ("i32", "int32"),
            ("i64", "int64"),
        ]:
            values = np.arange(6.0 if element == "f16" else 6)
            model = load_reshape(element)
            (result,) = model.run(values.reshape(2, 3))
            assert_array_equal(result, values.astype(dtype), strict=True)

    def test_dlpack_and_buffers_are_not_copied(self):
        class Foreign:
            def __init__(self, array):
                self.__dlpack__ = array.__dlpack__
                self.__dlpack_device__ = array.__dlpack_device__

        text = """<ir_version: 8, opset_import: ["" : 13]>
            g (float[1024, 1024] x) => (float y) { y = ReduceMax <keepdims = 0> (x) }"""
        onnx.save(onnx.parser.parse_model(text), "large.onnx")
        model = convc.load(convc.compile("large.onnx"))
        x = np.arange(2**20, dtype=np.float32).reshape(1024, 1024)
        self.addCleanup(tracemalloc.stop)
        for array, copies in (Foreign(x), 0), (memoryview(x), 0), (Foreign(x.T), 1):
            tracemalloc.start()
            (y,) = model.run(array)
            self.assertEqual(tracemalloc.get_traced_memory()[1] // x.nbytes, copies)
            tracemalloc.stop()
            self.assertEqual(np.from_dlpack(y), x.max())

    def test_booleans_are_bytes(self):
        (result,) = load_reshape("ui8").run(np.eye(2, 3, dtype=bool))
        assert_array_equal(result, np.uint8([1, 0, 0, 0, 1, 0]), strict=True)

    def test_errors(self):
        for a, message in [
            (A.transpose(0, 2, 3, 1), "float32 1x2x4x3; it looks like NHWC"),
            (A[0], "lacks the batch axis"),
            (A[:0], "found float32 0x3x2x4"),
            (1.0, "expected float32 1x3x2x4"),
            (A.astype(np.uint8), "found uint8 .* scale the values"),
            (np.full(SHAPE, 1e300), "does not fit float32"),
            (A.astype(complex), "found complex128"),
            (None, "found object"),
        ]:
            with self.assertRaisesRegex(ValueError, f"input 'b': .*{message}"):
                pair.run(A, a)
        self.check(pair.run(A, B))

    def test_several_shapes(self):
        text = """<ir_version: 8, opset_import: ["" : 13]>
            g (float[n, 3, 2, 4] a, float[n, 3, 2, 4] b) => (float[n, 3, 2, 4] y) {
              y = Sub(a, b)
            }"""
        onnx.save(onnx.parser.parse_model(text), "batch.onnx")
        variants = [dict.fromkeys("ab", (batch, 3, 2, 4)) for batch in (2, 5)]
        model = convc.load(convc.compile("batch.onnx", variant=variants))
        self.assertEqual(model.inputs[0].shape, SHAPE)
        for batch in (5, 1, 2):
            a = np.concatenate([A + i for i in range(batch)])
            assert_array_equal(model.run(a, a * a), [a - a * a], strict=True)
        with self.assertRaisesRegex(ValueError, "expected float32 2x3x2x4.*NHWC"):
            model.run(a.transpose(0, 2, 3, 1), a)
        with self.assertRaisesRegex(ValueError, "input '[ab]': expected .* found"):
            model.run(a, A)

    def test_threads_share_a_model(self):
        with ThreadPoolExecutor(8) as pool:
            results = list(pool.map(lambda i: pair.run(A + i, B), range(200)))
        for i, outputs in enumerate(results):
            self.check(outputs, A + i)

    def test_releases_the_interpreter(self):
        # With no forced switches, only a release lets the other thread go on.
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1000)
        start, ran = threading.Event(), threading.Event()
        threading.Thread(target=lambda: start.wait() and ran.set()).start()
        start.set()
        for _ in range(10_000):
            if not ran.is_set():
                pair.run(A, B)
        self.assertTrue(ran.is_set())


class Precision(unittest.TestCase):
    def test_overflow_warns_until_calibrated(self):
        model = ROOT / "test/Tools/convc/verify.mlir"
        x = np.ones((1, 2, 8, 8))
        halves = convc.load(convc.compile(model, precision="f16"))
        with self.assertWarnsRegex(RuntimeWarning, "overflowed f16.*--calibrate"):
            halves.run(x)
        os.mkdir("samples")
        np.save("samples/x.npy", x)
        with contextlib.redirect_stderr(io.StringIO()) as log:
            plan = convc.compile(model, precision="f16", calibrate="samples")
        self.assertIn("amplify: stays in f32", log.getvalue())
        with warnings.catch_warnings(action="error"):
            self.assertTrue(np.isfinite(convc.load(plan).run(x)).all())
            halves.run(x * np.nan)


class Package(unittest.TestCase):
    def test_programs(self):
        for name in ("convc", "convc-run"):
            self.assertIn("convc._programs", Path(shutil.which(name)).read_text())
        convc.compile(DIGITS, "digits.plan")
        command = ["convc-run", "digits.plan", "--input", DIGIT]
        self.assertIn("[7] 0.9797", subprocess.check_output(command, text=True))
        self.assertEqual(subprocess.call(["convc-run"], stderr=subprocess.DEVNULL), 2)

    def test_provider(self):
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
        session = convc.onnxruntime.session(DIGITS, options)
        (scores,) = session.run(None, {"image": np.load(DIGIT)})
        self.assertAlmostEqual(scores[0, 7], 0.97976, places=4)

    def test_version_and_types(self):
        self.assertEqual(convc.__version__, metadata.version("convc"))
        files = {file.name for file in metadata.files("convc")}
        self.assertLessEqual({"py.typed", "_runtime.pyi"}, files)


if __name__ == "__main__":
    unittest.main()
