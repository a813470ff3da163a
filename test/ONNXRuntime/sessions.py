# REQUIRES: opencl
# RUN: %python %s
"""What the provider claims, compiles and keeps, and how it falls back."""

import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
from numpy.testing import assert_allclose

import convc
from provider import Traced, make_options, open_on_cpu

ROOT = Path(__file__).parents[2]
DIGITS = ROOT / "examples/digits.onnx"
DIGIT = {"image": np.load(ROOT / "examples/digit.npy")}
RANDOM = np.random.default_rng(0)


def setUpModule():
    os.chdir(unittest.enterModuleContext(tempfile.TemporaryDirectory()))


def parse(text):
    header = '<ir_version: 10, opset_import: ["" : 21]> g '
    return onnx.parser.parse_model(header + text).SerializeToString()


def draw(*shape):
    return RANDOM.standard_normal(shape, np.float32)


def write_compiler(name, line):
    """Returns a program that runs `line` before it compiles anything but a probe."""
    path = Path(name).absolute()
    path.write_text(f'#!/bin/sh\ngrep -q Absent "$2" || {line}\nexec convc "$@"\n')
    path.chmod(0o755)
    return path


class Case(unittest.TestCase):
    def check(self, model, *feeds, **options):
        """Holds each run to the CPU provider's."""
        traced, reference = Traced(model, **options), open_on_cpu(model)
        for feed in feeds:
            for pair in zip(traced.run(feed), reference.run(None, feed), strict=True):
                assert_allclose(*pair, rtol=1e-4, atol=1e-5, strict=True)
        return traced

    def check_warning(self, traced, pattern):
        (warning,) = traced.get_warnings()
        self.assertRegex(warning, pattern)


class Claims(Case):
    def test_an_unknown_operator_in_the_middle(self):
        # Abs needs nothing from Det, and the Add needs both sides.
        model = parse("""(float[4, 3, 3] x) => (float[4] y, float[4, 3, 3] a) {
            a = Tanh(x)  b = Det(a)  c = Abs(a)
            d = ReduceMax <keepdims = 0> (c)  e = Sigmoid(b)  y = Add(d, e)
        }""")
        traced = self.check(model, {"x": draw(4, 3, 3)})
        self.assertEqual(traced.finish(), ["convc", "Det", "convc"])
        self.assertEqual((traced.count_plans(), traced.get_warnings()), (2, []))

    def test_a_node_that_the_compiler_refuses(self):
        text = """(float[N, 6] x, int64[2] shape) => (float[A, B] y) {
            a = Tanh(x)  [view] b = Reshape(a, shape)  y = Neg(b)
        }"""
        feed = {"x": draw(2, 6), "shape": np.array([3, 4])}
        for batch, nodes in ("2", ["convc", "Reshape", "convc"]), ("N", ["convc"]):
            traced = self.check(parse(text.replace("N,", batch + ",")), feed)
            self.assertEqual((traced.finish(), traced.count_plans()), (nodes, 2))
            self.check_warning(traced, r"the CPU runs .* node 'view' \(Reshape\)")

    def test_doubles_keep_their_precision(self):
        model = parse("(double[2] x) => (double[2] y) { y = Add(x, x) }")
        self.assertEqual(self.check(model, {"x": np.ones(2) * 1e300}).finish(), ["Add"])

    def test_the_bodies_of_control_flow(self):
        model = parse("""(bool c, float[4] x) => (float[4] y) <float[4] w = {1, 2, 3, 4}> {
            a = Tanh(x)
            y = If(c) <then_branch = t () => (float[4] p) { p = Mul(a, w) },
                       else_branch = e () => (float[4] q) { q = Sub(a, w) }>
        }""")
        feeds = [{"c": np.array(c), "x": draw(4)} for c in (True, False)]
        self.assertEqual(self.check(model, *feeds).count_plans(), 3)

    def test_an_initialiser_that_a_run_replaces(self):
        model = parse("""(float[2] x, float[2] w = {1, 2}) => (float[2] y) {
            y = Mul(x, w)
        }""")
        traced = self.check(model, {"x": draw(2)}, {"x": draw(2), "w": draw(2)})
        self.assertEqual(traced.finish(), ["convc"])

    def test_external_data(self):
        onnx.save(
            onnx.load(DIGITS),
            "external.onnx",
            save_as_external_data=True,
            size_threshold=64,
        )
        self.assertEqual(self.check("external.onnx", DIGIT).finish(), ["convc"])


class Shapes(Case):
    MODEL = parse("(float[N, 4] x) => (float[N, 4] y) { y = Tanh(x) }")

    def test_one_plan_for_each_shape(self):
        traced = self.check(self.MODEL, *({"x": draw(n, 4)} for n in (1, 3, 1, 3)))
        self.assertEqual((traced.count_plans(), traced.get_warnings()), (2, []))

    def test_the_cpu_takes_shapes_past_the_limit(self):
        feeds = ({"x": draw(n, 4)} for n in (1, 3, 5, 1))
        traced = self.check(self.MODEL, *feeds, max_shapes=1)
        self.assertEqual(traced.count_plans(), 1)
        self.check_warning(traced, "raise max_shapes from 1")

    def test_an_empty_batch(self):
        self.check(self.MODEL, {"x": draw(0, 4)}, {"x": draw(1, 4)})

    def test_a_shape_crosses_the_cpu(self):
        model = parse("""(float[N, 2, 2] x) => (float[N, 2, 2] y) {
            s = Shape(x)  a = Det(x)  axes = Constant <value_ints = [1, 2]> ()
            b = Unsqueeze(a, axes)  y = Expand(b, s)
        }""")
        traced = self.check(model, {"x": draw(1, 2, 2)}, {"x": draw(3, 2, 2)})
        self.assertEqual((traced.count_plans(), traced.get_warnings()), (2, []))

    def test_shapes_that_depend_on_data(self):
        model = parse("""(float[6] x) => (float[1, N] y) {
            a = Relu(x)  b = NonZero(a)  c = Cast <to = 1> (b)  y = Sqrt(c)
        }""")
        feeds = ({"x": np.arange(6, dtype=np.float32) - n} for n in (1, 3, 9))
        self.assertEqual(
            self.check(model, *feeds).finish(), ["convc", "NonZero", "convc"]
        )

    def test_threads_share_a_session(self):
        session = convc.onnxruntime.session(self.MODEL)
        arrays = [draw(1 + 2 * (i % 2), 4) for i in range(200)]
        with ThreadPoolExecutor(8) as pool:
            results = pool.map(lambda x: session.run(None, {"x": x})[0], arrays)
        assert_allclose(np.vstack(list(results)), np.tanh(np.vstack(arrays)), atol=1e-5)


class Options(Case):
    def test_flags_reach_the_compiler(self):
        compiler = write_compiler("logs", 'printf "%s\\n" "$@" > flags')
        options = {"precision": "f16", "explain": True, "layout": None}
        traced = Traced(DIGITS, compiler=compiler, dump_dir=Path("my dump"), **options)
        flags = ["--dump-dir=my dump", "--explain=True", "--precision=f16"]
        self.assertEqual(Path("flags").read_text().splitlines()[4:], flags)
        self.check_warning(traced, "remark")
        error = np.abs(traced.run(DIGIT)[0] - open_on_cpu(DIGITS).run(None, DIGIT)[0])
        self.assertTrue(1e-6 < error.max() < 2e-2, error)

    def test_bad_ones_are_errors(self):
        for name, value, message in [
            ("precison", "f16", "--precison"),
            ("precision", "f8", "f8"),
            ("target", "nowhere", "nowhere"),
            ("device", "no such thing", "no such thing"),
            ("max_shapes", "many", "max_shapes takes a positive integer"),
        ]:
            with self.assertRaisesRegex(Exception, message):
                Traced(DIGITS, **{name: value})

    def test_context_models_are_refused(self):
        options = make_options()
        options.add_session_config_entry("ep.context_enable", "1")
        with self.assertRaisesRegex(Exception, "leave out ep.context_enable"):
            convc.onnxruntime.session(DIGITS, options)

    def test_session_options_can_be_used_again(self):
        options = make_options()
        half = convc.onnxruntime.session(DIGITS, options, precision="f16")
        full = convc.onnxruntime.session(DIGITS, options)
        self.assertEqual(full.get_providers()[0], "ConvcExecutionProvider")
        (expected,) = open_on_cpu(DIGITS).run(None, DIGIT)
        assert_allclose(full.run(None, DIGIT)[0], expected, atol=1e-6)
        self.assertGreater(np.abs(half.run(None, DIGIT)[0] - expected).max(), 1e-6)


class Cache(Case):
    def test_compiles_again_only_after_a_change(self):
        compiler = write_compiler("counts", "echo >> count")
        target = Path("target.json")
        target.write_bytes(subprocess.check_output(["convc", "devices", "--json"]))

        def count(weight=2, **options):
            Path("count").write_text("")
            model = parse(
                f"(float[4] x) => (float[4] y) <float w = {{{weight}}}> {{ y = Mul(x, w) }}"
            )
            traced = self.check(
                model, {"x": draw(4)}, compiler=compiler, cache_dir="cache", **options
            )
            self.assertEqual(traced.count_plans(), 1)
            return len(Path("count").read_text())

        self.assertEqual([count(), count(), count(weight=3), count()], [1, 0, 1, 0])
        self.assertEqual([count(target=target), count(target=target)], [1, 0])
        target.write_text(target.read_text() + "\n")
        self.assertEqual(count(target=target), 1)
        for plan in Path("cache").glob("convc-plan-*"):
            os.truncate(plan, 100)
        self.assertEqual([count(), count()], [1, 0])
        os.utime(compiler, (0, 0))
        self.assertEqual(count(), 1)

    def test_a_second_process_compiles_nothing(self):
        compiler = write_compiler("once", "mkdir compiled || exit")
        program = f"""if True:
            from provider import Traced
            traced = Traced({str(DIGITS)!r}, compiler={str(compiler)!r}, cache_dir="kept")
            assert traced.count_plans() == 1, traced.log"""
        for _ in range(2):
            subprocess.run([sys.executable, "-c", program], check=True)
        self.assertTrue(Path("compiled").exists())


class Failures(Case):
    def test_the_compiler_crashes(self):
        compiler = write_compiler("crashes", "kill -KILL $$")
        for model, feed in (DIGITS, DIGIT), (Shapes.MODEL, {"x": draw(2, 4)}):
            traced = self.check(model, feed, compiler=compiler)
            self.check_warning(traced, "the CPU runs .* a signal ended")

    def test_the_compiler_fails(self):
        compiler = write_compiler("fails", "{ echo error: out of memory; exit 1; }")
        traced = self.check(DIGITS, DIGIT, compiler=compiler, cache_dir="failed")
        self.check_warning(traced, r"the CPU runs \d+ nodes from .* out of memory")
        kept = b"".join(x.read_bytes() for x in Path("failed").iterdir())
        self.assertNotIn(b"out of memory", kept)

    def test_there_is_no_compiler(self):
        traced = self.check(DIGITS, DIGIT, compiler="./absent")
        self.check_warning(traced, "the CPU runs the model: cannot run './absent'")

    def test_the_plan_is_of_no_use(self):
        model = parse("(float[4] x) => (float[4] y) { a = Tanh(x)  y = Neg(a) }")
        for flag, reason in [
            ("--backend=gles", "compiled for OpenGL ES"),
            ("--outputs=a", "outputs are not the nodes'"),
        ]:
            compiler = write_compiler("strays", f'set -- "$@" {flag}')
            traced = self.check(model, {"x": draw(4)}, compiler=compiler)
            self.assertEqual(traced.finish(), ["Tanh", "Neg"])
            self.check_warning(traced, "the CPU runs 2 nodes .*" + reason)

    def test_there_is_no_device(self):
        program = f"""if True:
            from provider import Traced
            print(Traced({str(DIGITS)!r}).get_warnings())"""
        environment = os.environ | {"CONVC_OPENCL_LIBRARY": "absent.so"}
        printed = subprocess.check_output(
            [sys.executable, "-c", program], env=environment
        )
        self.assertIn(b"the CPU runs the model: cannot load the OpenCL", printed)

    def test_the_host_ignores_its_children(self):
        self.addCleanup(signal.signal, signal.SIGCHLD, signal.SIG_DFL)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        self.assertEqual(self.check(DIGITS, DIGIT).finish(), ["convc"])

    def test_a_fork_gets_an_error(self):
        session = convc.onnxruntime.session(DIGITS, make_options())

        def run():
            with self.assertRaisesRegex(Exception, "in a fork"):
                session.run(None, DIGIT)

        child = multiprocessing.get_context("fork").Process(target=run, daemon=True)
        child.start()
        child.join(60)
        self.assertEqual(child.exitcode, 0)


unittest.main()
