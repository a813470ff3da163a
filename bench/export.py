"""Writes the files of one `Case`. Each export runs in a process of its own."""

import argparse
import json
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from onnxruntime import quantization

import accuracy
import liveness
import models
import wide_models
from cases import QUANTIZED_SUFFIX, WIDE_NETWORKS, Case, parse_case


def quantize(model: Path, images: list[accuracy.Array]) -> None:
    """Rewrites a model with 8-bit weights and activations, calibrated on `images`."""
    feeds = ({"input": image} for image in images)

    class Reader(quantization.CalibrationDataReader):
        def get_next(self) -> dict[str, accuracy.Array] | None:
            return next(feeds, None)

    quantization.quantize_static(
        model,
        model,
        Reader(),
        per_channel=True,
        activation_type=quantization.QuantType.QUInt8,
    )


def open_session(model: Path, is_quantized: bool) -> onnxruntime.InferenceSession:
    """Opens a model in ONNX Runtime, on the processor."""
    options = onnxruntime.SessionOptions()
    if is_quantized:
        # Its fused 8-bit kernels saturate on some processors.
        options.graph_optimization_level = (
            onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        )
    options.intra_op_num_threads = torch.get_num_threads()
    return onnxruntime.InferenceSession(
        str(model), options, providers=["CPUExecutionProvider"]
    )


def export(case: Case) -> None:
    """Exports the network, and runs ONNX Runtime on two inputs."""
    network = case.network.removesuffix(QUANTIZED_SUFFIX)
    model = models.build(network)
    image, other = (models.images(network, case.batch, seed) for seed in (1, 2))
    with torch.no_grad():
        torch.onnx.export(
            model,
            (image,),
            str(case.model),
            input_names=["input"],
            output_names=["output"],
            opset_version=wide_models.OPSET if network in WIDE_NETWORKS else None,
            dynamo=case.exporter == "dynamo",
        )
    torch.save(model.state_dict(), case.weights)

    is_quantized = case.network.endswith(QUANTIZED_SUFFIX)
    if is_quantized:
        quantize(case.model, [image.numpy()])
    session = open_session(case.model, is_quantized)
    reference, other_reference = (
        session.run(None, {"input": x.numpy()})[0] for x in (image, other)
    )
    if not np.isfinite([reference, other_reference]).all():
        raise SystemExit(f"error: the reference output of {case.name} is not finite")
    np.save(case.input, image.numpy())
    np.save(case.reference, reference)
    summary = {
        "sensitivity": accuracy.relative_error(other_reference, reference),
        "live_elements": liveness.peak_live_elements(case.model),
    }
    case.summary.write_text(json.dumps(summary))


def main() -> None:
    """Exports the case that the command line names."""
    case, _ = parse_case(argparse.ArgumentParser(description=__doc__))
    case.work.mkdir(parents=True, exist_ok=True)
    export(case)


if __name__ == "__main__":
    main()
