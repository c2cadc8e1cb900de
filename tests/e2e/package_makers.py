"""Small packages for a local index and a loopback registry."""

import base64
import hashlib
import io
import json
import tarfile
import zipfile
from pathlib import Path
from typing import Any

COMPILED = "py3-none-linux_x86_64.linux_aarch64"


def wheel(
    index: Path,
    name: str,
    source: str,
    *requires: str,
    version: str = "1.0",
    tag: str = "py3-none-any",
    program: str = "",
) -> Path:
    about = f"{name}-{version}.dist-info"
    needs = "".join(f"Requires-Dist: {requirement}\n" for requirement in requires)
    files = {
        f"{name}/__init__.py": source,
        f"{about}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\nProvides-Extra: more\n{needs}",
        f"{about}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
    }
    if program:
        files[f"{about}/entry_points.txt"] = f"[console_scripts]\n{program} = {name}:main\n"
    files[f"{about}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{about}/RECORD"])
    index.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(index / f"{name}-{version}-{tag}.whl", "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return Path(archive.filename or "")


def tarball(path: Path, top: str, files: dict[str, str]) -> bytes:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, "w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(f"{top}/{name}")
            entry.size = len(text.encode())
            archive.addfile(entry, io.BytesIO(text.encode()))
    return path.read_bytes()


def npm_package(folder: Path, url: str, name: str, source: str, **manifest: Any) -> None:
    """`url` is where the folder is served."""
    manifest = {"name": name, "version": "1.0.0", **manifest}
    files = {"package.json": json.dumps(manifest), "index.js": source}
    digest = hashlib.sha512(tarball(folder / f"archives/{name}.tgz", "package", files)).digest()
    dist = {"tarball": f"{url}/archives/{name}.tgz", "integrity": f"sha512-{base64.b64encode(digest).decode()}"}
    listing = {"name": name, "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": {**manifest, "dist": dist}}}
    (folder / name).write_text(json.dumps(listing))
