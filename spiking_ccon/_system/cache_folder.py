"""Where compiled code is kept."""

import functools
import hashlib
import os
import sys
from pathlib import Path

import platformdirs

from spiking_ccon.errors import UserError

_PACKAGE = Path(__file__).parents[1]


def cache_folder() -> Path:
    """A folder per user, so that a shared location never serves another user's code."""
    if sys.platform == "win32" or not hasattr(os, "getuid"):
        raise UserError(
            "spiking-ccon does not run on Windows itself: use WSL (https://learn.microsoft.com/windows/wsl)."
        )
    root = os.environ.get("SPIKING_CCON_CACHE") or platformdirs.user_cache_dir("spiking-ccon")
    folder = Path(root).expanduser().absolute() / f"builds-{os.getuid()}"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = folder.stat()
        if status.st_uid != os.getuid() or status.st_mode & 0o022:
            raise PermissionError("other users can write to it")
    except OSError as error:
        raise unusable(folder, error) from error
    return folder


def unusable(folder: Path, error: OSError) -> UserError:
    return UserError(
        f"The build cache {folder} cannot be used: {error.strerror or error}. "
        "Set SPIKING_CCON_CACHE to a folder of your own."
    )


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


@functools.cache
def source_digest(*parts: str) -> str:
    """Digests the code in these folders and files of the package."""
    paths = [path for part in parts for path in (_PACKAGE / part, *(_PACKAGE / part).rglob("*"))]
    code = sorted(path for path in paths if path.suffix in (".py", ".h", ".cpp"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in code)).hexdigest()[:32]
