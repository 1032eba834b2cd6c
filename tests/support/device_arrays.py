"""A stand-in for CuPy that computes with NumPy, and refuses to mix its arrays with the host's as CuPy does."""

from types import SimpleNamespace

import numpy as np


def on_device(function):
    def call(*arguments, **options):
        result = function(*map(_unwrap, arguments), **{name: _unwrap(value) for name, value in options.items()})
        return _wrap(result)

    return call


def _unwrap(value):
    if isinstance(value, np.ndarray):
        raise TypeError("a host array reached the device")
    if isinstance(value, list | tuple):
        return type(value)(map(_unwrap, value))
    return value.values if isinstance(value, DeviceArray) else value


def _wrap(value):
    if isinstance(value, tuple):
        return tuple(map(_wrap, value))
    return DeviceArray(np.asarray(value)) if isinstance(value, np.ndarray | np.generic) else value


class DeviceArray(np.lib.mixins.NDArrayOperatorsMixin):
    def __init__(self, values):
        self.values = values

    def get(self):
        return self.values.copy()

    def __array__(self, *_, **__):
        raise TypeError("a device array reached the host without get()")

    def __array_ufunc__(self, ufunc, method, *inputs, **options):
        return on_device(getattr(ufunc, method))(*inputs, **options)

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        attribute = getattr(self.values, name)
        return on_device(attribute) if callable(attribute) else _wrap(attribute)

    def __getitem__(self, index):
        return _wrap(self.values[_unwrap(index)])

    def __setitem__(self, index, value):
        self.values[_unwrap(index)] = _unwrap(value)

    def __len__(self):
        return len(self.values)

    def __int__(self):
        return int(self.values)

    def __float__(self):
        return float(self.values)


# The solvers may use only these, all of which CuPy has.
_FUNCTIONS = (
    "arange argsort bincount concatenate einsum empty flatnonzero full hstack maximum median minimum "
    "ones ones_like sign sort square unique where zeros zeros_like"
)
cupy = SimpleNamespace(
    **{name: on_device(getattr(np, name)) for name in _FUNCTIONS.split()},
    inf=np.inf,
    asarray=lambda values: DeviceArray(np.array(values)),
    cuda=SimpleNamespace(runtime=SimpleNamespace(getDeviceCount=lambda: 1)),
)
