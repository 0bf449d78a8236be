"""Nested values in one safetensors file: arrays as tensors, and the rest as JSON metadata.

Reading builds only the types that the caller lists, so it runs no code from the file.
"""

import json
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from ...data import CatalogError
from ...data.files.atomic import whole_file

FORMAT_VERSION = 3
Tensors = dict[str, NDArray[Any]]


class Codec(NamedTuple):
    kind: type
    take_apart: Callable[[Any], dict[str, Any]]
    put_together: Callable[[dict[str, Any]], Any]


def _encode(value: Any, tensors: Tensors, codecs: Mapping[str, Codec]) -> Any:
    for name, codec in codecs.items():
        if type(value) is codec.kind:
            parts = codec.take_apart(value).items()
            return {
                "type": name,
                "parts": {key: _encode(part, tensors, codecs) for key, part in parts},
            }
    if isinstance(value, np.generic):
        return _encode(value.item(), tensors, codecs)
    if isinstance(value, np.ndarray):
        if value.dtype.kind in "biuf":
            tensors[str(len(tensors))] = np.ascontiguousarray(value)
            return {"tensor": str(len(tensors) - 1)}
        items = value.tolist() if value.dtype == object else value.astype(str).tolist()
        return {"array": _encode(items, tensors, codecs), "dtype": value.dtype.str}
    if isinstance(value, dict):
        return {"dict": [_encode(list(pair), tensors, codecs) for pair in value.items()]}
    if isinstance(value, list | tuple | range):
        items = [_encode(item, tensors, codecs) for item in value]
        return items if isinstance(value, list) else {"tuple": items}
    if value is None or isinstance(value, str | int | float):
        return value
    raise TypeError(f"A {type(value).__name__} cannot be saved in a model file.")


def _decode(node: Any, tensors: Tensors, codecs: Mapping[str, Codec]) -> Any:
    match node:
        case list():
            return [_decode(item, tensors, codecs) for item in node]
        case {"tensor": name}:
            return tensors[name]
        case {"array": items, "dtype": dtype}:
            return np.array(_decode(items, tensors, codecs), dtype)
        case {"tuple": items}:
            return tuple(_decode(items, tensors, codecs))
        case {"dict": pairs}:
            return dict(_decode(pairs, tensors, codecs))
        case {"type": name, "parts": parts}:
            return codecs[name].put_together(
                {key: _decode(part, tensors, codecs) for key, part in parts.items()}
            )
    return node


def _checksum(content: str, tensors: Tensors) -> str:
    checksum = zlib.crc32(content.encode())
    for name in sorted(tensors):
        described = f"{name} {tensors[name].dtype} {tensors[name].shape}".encode()
        checksum = zlib.crc32(tensors[name].reshape(-1).data, zlib.crc32(described, checksum))
    return f"{checksum:08x}"


def write_archive(path: Path, value: Any, codecs: Mapping[str, Codec]) -> None:
    tensors: Tensors = {}
    content = json.dumps(_encode(value, tensors, codecs))
    metadata = {
        "format": "smartcart",
        "format_version": str(FORMAT_VERSION),
        "content": content,
        "checksum": _checksum(content, tensors),
    }
    with whole_file(path) as draft:
        draft.write_bytes(safetensors.numpy.save(tensors, metadata))


def read_archive(path: Path, codecs_of: Callable[[int], Mapping[str, Codec]]) -> Any:
    """``codecs_of`` gives the codecs for a format version."""
    if not path.is_file():
        raise CatalogError(f"{path} does not exist, or is not a file. Check the model's path.")
    damaged = f"{path} is damaged, or is not a SmartCart model. Restore it, or train again."
    try:
        with safetensors.safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            if metadata["format"] != "smartcart":
                raise CatalogError(damaged)
            if int(metadata["format_version"]) > FORMAT_VERSION:
                raise CatalogError(
                    f"{path} is in model format {int(metadata['format_version'])}, which is newer "
                    f"than this SmartCart's ({FORMAT_VERSION}). Upgrade SmartCart."
                )
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if _checksum(metadata["content"], tensors) != metadata["checksum"]:
            raise CatalogError(damaged)
        codecs = codecs_of(int(metadata["format_version"]))
        return _decode(json.loads(metadata["content"]), tensors, codecs)
    except CatalogError:
        raise
    except OSError as error:
        raise CatalogError(f"{path} cannot be read: {error}.") from error
    except (safetensors.SafetensorError, LookupError, TypeError, ValueError) as error:
        raise CatalogError(damaged) from error
