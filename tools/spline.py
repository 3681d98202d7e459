"""Time the rational-quadratic spline, with gradients, beside those of zuko and nflows on eager torch.

Usage: python tools/spline.py [forward|inverse] [8|16] [small|large]
Needs: pip install -r tools/requirements.txt, and cargo.

The values are `f32`, normal with scale 2, and [256, 8] if `small` or else [4096, 32]. Each has a spline of
its own, with 8 or 16 bins, standard normal parameters and bound 5. A run makes the spline, sums its results
and their log-determinants, and takes the gradient in the values and in every parameter. nflows gives the same
map as ours, so the mean log-determinants agree up to sampling error. zuko's parameters mean something else.
"""

import argparse
import itertools
import math
import subprocess
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from nflows.transforms.splines import unconstrained_rational_quadratic_spline
from zuko.transforms import MonotonicRQSTransform

from benches import build
from timing import best

BOUND = 5.0
SHAPES = {"small": (256, 8), "large": (4096, 32)}
CHOICES = [("forward", "inverse"), ("8", "16"), tuple(SHAPES)]
# What nflows needs added to a derivative, for 0 to give slope 1.
SHIFT = math.log(math.expm1(0.999))
Spline = Callable[[Any, list[Any], bool], tuple[Any, Any]]


class Result(NamedTuple):
    seconds: float
    mean: float


def in_zuko(x: Any, parameters: list[Any], inverse: bool) -> tuple[Any, Any]:
    spline = MonotonicRQSTransform(*parameters, bound=BOUND)
    value, log_det = (spline.inv if inverse else spline).call_and_ladj(x)
    return value, log_det


def in_nflows(x: Any, parameters: list[Any], inverse: bool) -> tuple[Any, Any]:
    value, log_det = unconstrained_rational_quadratic_spline(x, *parameters, inverse, tail_bound=BOUND)
    return value, log_det


def measure(spline: Spline, shift: float, direction: str, bins: str, size: str) -> Result:
    torch.manual_seed(0)
    shape, count = SHAPES[size], int(bins)
    parameters = [
        torch.randn(*shape, count),
        torch.randn(*shape, count),
        torch.randn(*shape, count - 1) + shift,
    ]
    inputs = [tensor.requires_grad_() for tensor in (2 * torch.randn(shape), *parameters)]

    def run() -> Any:
        value, log_det = spline(inputs[0], inputs[1:], direction == "inverse")
        torch.autograd.grad(value.sum() + log_det.sum(), inputs)
        return log_det.detach()

    return Result(best(run), float(run().mean()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("words", nargs="*", metavar="WORD", help="keeps the cases that have all of these")
    parser.add_argument("--bench", help="benches/spline.rs, if it is already built")
    options = parser.parse_args()
    cases = [case for case in itertools.product(*CHOICES) if set(options.words) <= set(case)]
    if not cases:
        parser.error(f"no case has all of {options.words}; choose at most one from each of {CHOICES}")
    bench = options.bench or build("spline")
    print("| Direction | Bins | Size | burn-prob | zuko | nflows | Ratio | Mean log-determinant |")
    print("| --- | ---: | --- | ---: | ---: | ---: | ---: | ---: |")
    for case in cases:
        ours = Result(*map(float, subprocess.check_output([bench, *case], text=True).split()[3:]))
        results = [ours, measure(in_zuko, 0, *case), measure(in_nflows, SHIFT, *case)]
        cells = [
            *case,
            *(f"{1e3 * result.seconds:.3g} ms" for result in results),
            f"{min(result.seconds for result in results[1:]) / ours.seconds:.1f}×",
            " / ".join(f"{result.mean:.3f}" for result in results),
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
