"""Training an encoder on a GPU, where there is one."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch
from torch import nn

Place = torch.device | torch.dtype
_HOME = torch.zeros(0)  # on the CPU, in single precision


def _stacks(module: nn.Module) -> Iterator[nn.Module]:
    for child in module.children():
        yield from [child] if isinstance(child, nn.Sequential) else _stacks(child)


@contextmanager
def accelerated(network: nn.Module, place: Place | None = None) -> Iterator[None]:
    """Within it, the network's stacks of layers live and run on CUDA, or at `place`.

    They hold nearly all of the arithmetic. The code between them, which makes batches and losses from
    the simulator's arrays, goes on seeing tensors on the CPU. Make the optimiser inside.
    """
    with ExitStack() as undo:
        if place is not None or torch.cuda.is_available():
            away = _HOME.to(place or torch.device("cuda"))
            for stack in _stacks(network):
                undo.callback(stack.to(away).to, _HOME)
                undo.enter_context(stack.register_forward_pre_hook(lambda _, given: given[0].to(away)))
                undo.enter_context(stack.register_forward_hook(lambda _, __, made: made.to(_HOME)))
        yield
