"""Tiny ONNX networks with the inputs and outputs of YuNet and SFace, whose answers are known."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from facerec.imaging.landmarks import MEAN_LANDMARKS

STRIDES = (8, 16, 32)


def _model(nodes, constants, input_name, shape, outputs):
    graph = helper.make_graph(
        nodes,
        "stand-in",
        [helper.make_tensor_value_info(input_name, TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, s) for name, s in outputs.items()],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    opsets = [helper.make_opsetid("", 11)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=6).SerializeToString()


def detector(score=0.95):
    """Sees a face at the corner of each 8 x 8 cell that is red, with no blue.

    The face's width in pixels is twice the cell's green. Like YuNet it declares a 640 x 640 input.
    """
    nodes, constants, outputs = [], {}, {}
    spots = MEAN_LANDMARKS.view(np.float64)
    for stride in STRIDES:
        window = {"kernel_shape": [stride] * 2, "strides": [stride] * 2}
        nodes.append(helper.make_node("AveragePool", ["input"], [f"cells_{stride}"], **window))
        # Each head is (weights on blue, green and red; bias).
        heads = {
            "cls": ([[-1, 0, 1]], [-240 if stride == 8 else -1000]),
            "obj": ([[0, 0, 0]], [score**2]),
            "bbox": ([[0, 0, 0]] * 4, [0, 0, 2, 2]),
            "kps": (np.outer(spots * 2 / stride, [0, 1, 0]), [0] * 10),
        }
        for head, (weights, bias) in heads.items():
            name = f"{head}_{stride}"
            constants[f"{name}_w"] = np.array(weights, np.float32)[:, :, None, None]
            constants[f"{name}_b"] = np.array(bias, np.float32)
            constants[f"{name}_s"] = np.array([1, -1, len(bias)], np.int64)
            inputs = [f"cells_{stride}", f"{name}_w", f"{name}_b"]
            nodes += [
                helper.make_node("Conv", inputs, [f"{name}_c"], kernel_shape=[1, 1]),
                helper.make_node("Transpose", [f"{name}_c"], [f"{name}_t"], perm=[0, 2, 3, 1]),
                helper.make_node("Reshape", [f"{name}_t", f"{name}_s"], [name]),
            ]
            outputs[name] = [1, (640 // stride) ** 2, len(bias)]
    return _model(nodes, constants, "input", [1, 3, 640, 640], outputs)


def mark(image, x, y, width, shrunk=1):
    """Paint what `detector` takes for a face there, once the image is `shrunk` times smaller."""
    cell = round(8 * shrunk)
    assert x % cell == y % cell == 0
    image[y : y + cell, x : x + cell] = 255, round(width / shrunk / 2), 0


def descriptor():
    """Gives the means of the aligned face's 14 x 14 cells, less 128: all red, green, then blue."""
    window = {"kernel_shape": [8, 8], "strides": [8, 8]}
    nodes = [
        helper.make_node("AveragePool", ["data"], ["cells"], **window),
        helper.make_node("Sub", ["cells", "middle"], ["centred"]),
        helper.make_node("Flatten", ["centred"], ["fc1"]),
    ]
    constants = {"middle": np.array([128], np.float32)}
    return _model(nodes, constants, "data", [1, 3, 112, 112], {"fc1": [1, 3 * 14 * 14]})


def projection(scales_its_input, channels_last=False):
    """A fixed convolution, which gives the same numbers however it wants its input."""
    filters = np.random.default_rng(0).normal(size=(4, 3, 8, 8)).astype(np.float32)
    constants = {"filters": filters - filters.mean(axis=(2, 3), keepdims=True) + 0.002}
    nodes, name = [], "data"
    if channels_last:
        nodes.append(helper.make_node("Transpose", [name], [name := "planes"], perm=[0, 3, 1, 2]))
    if scales_its_input:
        constants |= {"middle": np.float32([127.5]), "gain": np.float32([1 / 127.5])}
        nodes.append(helper.make_node("Sub", [name, "middle"], ["centred"]))
        nodes.append(helper.make_node("Mul", ["centred", "gain"], [name := "scaled"]))
    nodes.append(helper.make_node("Conv", [name, "filters"], ["cells"], strides=[8, 8]))
    nodes.append(helper.make_node("Flatten", ["cells"], ["vector"]))
    shape = ["n", 112, 112, 3] if channels_last else ["n", 3, 112, 112]
    return _model(nodes, constants, "data", shape, {"vector": ["n", 4 * 14 * 14]})
