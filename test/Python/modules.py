# REQUIRES: long, opencl, torch
# RUN: %python %s
"""convc.compile takes a PyTorch module, and the model takes its tensors."""

import unittest

import torch
from torch import nn

import convc

torch.manual_seed(0)


class Blend(nn.Module):
    def forward(self, image, mask, gain=1.0):
        return image * mask * gain, (image + mask).mean(1)


def make_network():
    norm = nn.BatchNorm2d(8)
    nn.init.uniform_(norm.running_mean)
    layers = nn.Conv2d(3, 8, 3), norm, nn.ReLU(), nn.Dropout(), nn.AdaptiveAvgPool2d(1)
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(8, 4))


class Modules(unittest.TestCase):
    def check(self, outputs, *expected):
        found = list(map(torch.from_dlpack, outputs))
        torch.testing.assert_close(found, list(expected), rtol=1e-4, atol=1e-5)
        self.assertEqual(found[0].data_ptr(), outputs[0].ctypes.data)

    def test_compiles_for_inference_and_keeps_the_mode(self):
        network, image = make_network(), torch.randn(2, 3, 16, 16)
        network[0].eval()
        model = convc.load(convc.compile(network, example_inputs=image))
        self.assertEqual([x.training for x in network[:2]], [False, True])
        self.check(model.run(image), network.eval()(image))
        permuted = image.to(memory_format=torch.channels_last)
        self.check(model.run(permuted), network(image))

    def test_arguments_by_place_and_by_name(self):
        image, mask = torch.randn(2, 4, 3), torch.rand(2, 4, 3)
        for examples in (image, mask, 2.0), {"mask": mask, "image": image, "gain": 2.0}:
            model = convc.load(convc.compile(Blend(), example_inputs=examples))
            self.check(model.run(mask=mask, image=image), *Blend()(image, mask, 2.0))

    def test_other_shapes(self):
        network, small = make_network().eval(), torch.randn(1, 3, 16, 16)
        large = torch.randn(3, 3, 20, 24)
        shapes = {"input_shape": small.shape, "variant": [large.shape]}
        model = convc.load(convc.compile(network, example_inputs=small, **shapes))
        for image in small, large:
            self.check(model.run(image), network(image))

    def test_errors(self):
        with self.assertRaisesRegex(TypeError, "needs example_inputs"):
            convc.compile(Blend())
        with self.assertRaisesRegex(convc.Error, "cannot export the module"):
            convc.compile(make_network(), example_inputs=torch.randn(1, 5, 16, 16))


unittest.main()
