"""The jobs of networks/main.cpp in ONNX Runtime, PyTorch and OpenCV, with the same requests and folders."""

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file
from timer import median_seconds
from workloads import Array

THREADS = int(os.environ["WEFT_NUM_THREADS"])
Job = Callable[[], Array]
Inputs = dict[str, Array]


class Graph:
    """An ONNX graph with one input. Each node is named after its result."""

    def __init__(self, x: Array) -> None:
        self.x = x
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, op: str, *operands: str | Array, **attributes: Any) -> str:
        from onnx import helper, numpy_helper

        names = []
        for operand in operands:
            names.append(operand if isinstance(operand, str) else f"constant{len(self.constants)}")
            if not isinstance(operand, str):
                self.constants.append(numpy_helper.from_array(operand, names[-1]))
        self.nodes.append(helper.make_node(op, names, [f"node{len(self.nodes)}"], **attributes))
        return str(self.nodes[-1].output[0])

    def job(self) -> Job:
        from onnx import helper

        x = helper.make_tensor_value_info("x", helper.np_dtype_to_tensor_dtype(self.x.dtype), self.x.shape)
        result = helper.make_empty_tensor_value_info(self.nodes[-1].output[0])
        graph = helper.make_graph(self.nodes, "graph", [x], [result], self.constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        session = session_of(helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString())
        return lambda: session.run(None, {"x": self.x})[0]


def session_of(model: str | bytes) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


def resnet(inputs: Inputs, folder: Path) -> Job:
    parameters, graph = load_file(folder / "model.safetensors"), Graph(inputs["x"])

    def layer(x: str, name: str, norm: str, step: int) -> str:
        weights = parameters[f"{name}.weight"]
        sums = graph.add("Conv", x, weights, strides=[step] * 2, pads=[weights.shape[-1] // 2] * 4)
        parts = (parameters[f"{norm}.{part}"] for part in ("weight", "bias", "running_mean", "running_var"))
        return graph.add("BatchNormalization", sums, *parts)

    x = graph.add("Relu", layer("x", "conv1", "bn1", 2))
    x = graph.add("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for block in (f"layer{stage}.{index}" for stage in range(1, 5) for index in range(2)):
        step = 2 if f"{block}.downsample.0.weight" in parameters else 1
        y = graph.add("Relu", layer(x, f"{block}.conv1", f"{block}.bn1", step))
        y = layer(y, f"{block}.conv2", f"{block}.bn2", 1)
        shortcut = layer(x, f"{block}.downsample.0", f"{block}.downsample.1", 2) if step == 2 else x
        x = graph.add("Relu", graph.add("Add", y, shortcut))
    features = graph.add("Flatten", graph.add("GlobalAveragePool", x))
    graph.add("Gemm", features, parameters["fc.weight"], parameters["fc.bias"], transB=1)
    return graph.job()


def minilm(inputs: Inputs) -> Job:
    from huggingface_hub import hf_hub_download

    session = session_of(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))
    sentences = np.split(inputs["tokens"][None], inputs["lengths"].cumsum()[:-1], 1)
    feeds = [{"input_ids": ids, "attention_mask": 0 * ids + 1, "token_type_ids": 0 * ids} for ids in sentences]

    def run() -> Array:
        means = np.array([session.run(None, feed)[0][0].mean(0) for feed in feeds])
        return means / np.linalg.norm(means, axis=1, keepdims=True)

    return run


def four_bits(inputs: Inputs, has_narrow_activations: bool) -> Job:
    """ONNX Runtime keeps neighbours in one byte."""
    levels = np.concatenate([inputs["bytes"] & 15, inputs["bytes"] >> 4], -1)
    graph = Graph(inputs["x"][None])
    sizes = {"N": len(levels), "K": len(inputs["x"]), "bits": 4, "block_size": 32}
    packed = levels[..., ::2] | levels[..., 1::2] << 4
    accuracy = 4 if has_narrow_activations else 1
    graph.add(
        "MatMulNBits", "x", packed, inputs["scales"].ravel(), domain="com.microsoft", accuracy_level=accuracy, **sizes
    )
    return graph.job()


def byte_product(inputs: Inputs) -> Job:
    """Its fast kernels take an unsigned first factor. Without VNNI, only an unsigned second one keeps them exact."""
    has_vnni = "vnni" in Path("/proc/cpuinfo").read_text()
    graph = Graph(inputs["a"].view(np.uint8) ^ 128)
    middle = np.array(128, np.uint8)
    if has_vnni:
        graph.add("MatMulInteger", "x", inputs["b"], middle)
    else:
        graph.add("MatMulInteger", "x", inputs["b"].view(np.uint8) ^ 128, middle, middle)
    return graph.job()


def torch_job(name: str, inputs: Inputs) -> Job:
    import torch
    from torch.nn import functional

    torch.set_num_threads(THREADS)
    given = {key: torch.from_numpy(values) for key, values in inputs.items()}
    if name == "causal_attention":
        return lambda: functional.scaled_dot_product_attention(*(given[part][None] for part in "qkv"), is_causal=True)
    w1, b1, w2, b2, w3, b3 = parameters = [given[kind + layer].requires_grad_() for layer in "123" for kind in "wb"]

    def step() -> Array:
        x = functional.max_pool2d(functional.conv2d(given["x"], w1, b1, padding=1).relu(), 2)
        x = functional.max_pool2d(functional.conv2d(x, w2, b2, padding=1).relu(), 2)
        loss = functional.cross_entropy(functional.linear(x.flatten(1), w3, b3), given["labels"])
        return torch.autograd.grad(loss, parameters)[0]

    return step


def opencv_job(name: str, rgb: Array) -> Job:
    import cv2

    cv2.setNumThreads(THREADS)
    jobs: dict[str, Job] = {
        "blur": lambda: cv2.GaussianBlur(rgb, (7, 7), 2),
        "unsharp_mask": lambda: cv2.addWeighted(rgb, 1.5, cv2.GaussianBlur(rgb, (7, 7), 2), -0.5, 0),
        "resize": lambda: cv2.resize(rgb, (1440, 1080)),
        "median": lambda: cv2.medianBlur(rgb, 3),
    }
    return jobs[name]


def job_of(name: str, folder: Path) -> Job:
    inputs = load_file(folder / "inputs.safetensors")
    if name.startswith("resnet"):
        return resnet(inputs, folder)
    if name.startswith("four"):
        return four_bits(inputs, "eight" in name)
    if "rgb" in inputs:
        return opencv_job(name, inputs["rgb"])
    return (
        minilm(inputs)
        if name == "minilm"
        else byte_product(inputs)
        if name == "byte_product"
        else torch_job(name, inputs)
    )


def main() -> None:
    jobs: dict[str, Job] = {}
    for name, seconds in map(str.split, sys.stdin):
        if name not in jobs:
            jobs[name] = job_of(name, Path(sys.argv[1], name))
            np.save(Path(sys.argv[1], name, "expected.npy"), np.asarray(jobs[name]()))
        print(json.dumps({"workload": name, "seconds": median_seconds(jobs[name], float(seconds))}), flush=True)


if __name__ == "__main__":
    main()
