"""Starting or joining Ray, and packing what a cluster's workers lack."""

import atexit
import os
import shutil
import site
import sys
import sysconfig
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle
import pandas as pd

from mea.batch.source import with_model
from mea.batch.worker import WorkerConfig
from mea.errors import MeaError, cause
from mea.inputs.dataset import Dataset
from mea.inputs.image.dataset import Images
from mea.io.tables import Chunk

_MOST_BYTES = 2 * 10**9  # of pictures, which every worker holds in memory
_PATHS = ("concepts", "llm", "inpainter")  # arguments that may name a file or a folder


def cluster_address() -> str | None:
    address = os.environ.get("RAY_ADDRESS")
    return None if address in ("", "local") else address


def start_ray() -> Any:
    """Joined to $RAY_ADDRESS, or else started here so that it talks to no other machine."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if not (address := cluster_address()):
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # On any system, this means loopback.
    try:
        import ray.data
    except ImportError:
        raise MeaError("--engine ray needs the extra: pip install '.[ray]'.") from None
    quiet: dict[str, Any] = {"log_to_driver": False, "logging_level": "ERROR"}
    if address:
        try:
            ray.init(address, **quiet)
        except ConnectionError as error:
            raise MeaError(f"No Ray cluster answers at $RAY_ADDRESS ({cause(error)}).") from None
    else:
        with _without_api_server(ray):
            # Having found a TPU, Ray would ask Google's metadata server about it.
            try:
                ray.init("local", include_dashboard=False, resources={"TPU": 0}, **quiet)
            except Exception as error:  # It times out on a busy machine.
                raise MeaError(
                    f"Ray did not start ({cause(error)}). Try again, or use --engine joblib."
                ) from None
    return ray


@contextmanager
def _without_api_server(ray: Any) -> Iterator[None]:
    """That server asks the clouds' metadata addresses, even with no dashboard and no statistics.

    Ray has no option for leaving it out, so this rests on its insides, and checks them first.
    """
    try:
        node, is_on_loopback = (
            ray._private.node.Node,
            not ray._private.ray_constants.ENABLE_RAY_CLUSTER,
        )
        start = node.start_api_server
        is_as_known = "start_api_server" in node.start_head_processes.__code__.co_names
    except AttributeError:
        is_as_known = False
    if not (is_as_known and is_on_loopback):
        raise MeaError(
            f"MEA cannot keep Ray {ray.__version__} from calling other hosts, and so did not start "
            "it. Install ray 2.61 and do not import it in the model's module, or start Ray "
            "yourself and set $RAY_ADDRESS, or use --engine joblib."
        )
    node.start_api_server = lambda *_, **__: None
    try:
        yield
    finally:
        node.start_api_server = start


def packed(config: WorkerConfig, dataset: Dataset) -> bytes:
    """A pickle of `config` that needs none of this machine's files, only the same packages."""
    arguments = with_model(config.arguments())
    del arguments["data"]
    if isinstance(dataset, Images):  # A folder implies these, and a frame does not.
        arguments |= {"target": dataset.target, "id_column": dataset.id_column}
        arguments["image_column"] = dataset.input_columns[0]
    files = {name: _Files.of(arguments.get(name)) for name in _PATHS}
    shipped = _Arguments(arguments, {name: each for name, each in files.items() if each})
    held = _with_pictures(config.held, dataset)
    modules = _users_modules()
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(replace(config, arguments=shipped, held=held))
    except Exception as error:
        raise MeaError(
            f"The model cannot be sent to the cluster ({cause(error)}). Name a function from a "
            "package that is installed on every node, or use --engine joblib."
        ) from error
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def portable(chunk: Chunk, dataset: Dataset) -> Chunk:
    return replace(chunk, frame=_with_pictures(chunk.frame, dataset))


@dataclass(frozen=True)
class _Files:
    """The file or folder that an argument names."""

    name: str
    contents: dict[str, bytes]
    """By path, starting with `name`."""

    @classmethod
    def of(cls, argument: Any) -> "_Files | None":
        if not isinstance(argument, str | os.PathLike) or argument in ("", "local", "none"):
            return None
        path = Path(str(argument).removeprefix("hf/")).expanduser().absolute()
        if not path.exists():
            return None
        files = [path] if path.is_file() else filter(Path.is_file, path.rglob("*"))
        contents = {file.relative_to(path.parent).as_posix(): file.read_bytes() for file in files}
        return cls(path.name, contents)

    def unpacked(self) -> Path:
        folder = Path(tempfile.mkdtemp(prefix="mea-"))  # which only its owner can read
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        for name, content in self.contents.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        return folder / self.name


@dataclass(frozen=True)
class _Arguments:
    values: Mapping[str, Any]
    files: Mapping[str, _Files]

    def __call__(self) -> dict[str, Any]:
        return {**self.values, **{name: each.unpacked() for name, each in self.files.items()}}


def _with_pictures(frame: pd.DataFrame, dataset: Dataset) -> pd.DataFrame:
    """With the bytes of each picture in place of its path."""
    if not isinstance(dataset, Images):
        return frame
    column = dataset.input_columns[0]
    sources = [dataset.located(each) for each in frame[column]]
    sizes = {
        each: each.stat().st_size for each in sources if isinstance(each, Path) and each.is_file()
    }
    if (size := sum(sizes.values())) > _MOST_BYTES:
        raise MeaError(
            f"The pictures take {size / 1e9:.1f} GB, and at most {_MOST_BYTES / 1e9:g} GB are sent "
            "to a cluster. Split them, or use --engine joblib."
        )
    contents = [s.read_bytes() if isinstance(s, Path) and s in sizes else s for s in sources]
    return frame.assign(**{column: pd.Series(contents, frame.index, dtype=object)})


def _users_modules() -> list[ModuleType]:
    """Those that were imported from outside the installed packages."""
    folders = [sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()]
    installed = [Path(folder) for folder in folders]
    return [
        module
        for name, module in list(sys.modules.items())
        if name.partition(".")[0] not in ("mea", "__main__", "__mp_main__")
        and isinstance(module, ModuleType)
        and module.__name__ == name
        and (file := Path(vars(module).get("__file__") or "")).suffix == ".py"
        and file.is_file()
        and not any(file.is_relative_to(folder) for folder in installed)
    ]
