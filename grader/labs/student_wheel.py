"""The grader as students install it: its engine without any lab, and the versions that grading runs on."""

import base64
import hashlib
import io
import zipfile
from collections.abc import Collection, Iterator, Mapping
from importlib import metadata

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from grader import bundled, libraries
from grader.labs.lab import Settings
from grader.records.codec import digest

PROJECT = "ml-lab-grader"
_PAGES = (".html", ".md", ".css", ".js")
# A `tensorflow` package in the wheel would overwrite a real one, so the stand-in is an import hook.
_AT_STARTUP = b"import grader.execution.recorder.adapters.keras_import as hook; hook.install_for_students()\n"
_SYSTEMS = (
    {"sys_platform": "linux", "platform_system": "Linux", "os_name": "posix"},
    {"sys_platform": "darwin", "platform_system": "Darwin", "os_name": "posix"},
    {"sys_platform": "win32", "platform_system": "Windows", "os_name": "nt"},
)


def wheel() -> tuple[str, bytes]:
    """The wheel's file name and content. Its version has a hash of the code, so pip replaces older ones."""
    files = _package_files() | {"ml_lab_grader_keras.pth": _AT_STARTUP}
    about = metadata.metadata(PROJECT)
    version = f"{Version(about['Version']).public}+student.{int(digest(files)[:8], 16)}"
    name = f"{PROJECT.replace('-', '_')}-{version}"
    description = [f"Name: {PROJECT}", f"Version: {version}", f"Requires-Python: {about['Requires-Python']}"]
    description += [f"Requires-Dist: {requirement}" for requirement in metadata.requires(PROJECT) or ()]
    description += [f"Provides-Extra: {extra}" for extra in about.get_all("Provides-Extra", [])]
    info = {
        "METADATA": ["Metadata-Version: 2.1", *description],
        "WHEEL": ["Wheel-Version: 1.0", "Generator: grade", "Root-Is-Purelib: true", "Tag: py3-none-any"],
        "entry_points.txt": ["[console_scripts]", "grade = grader.cli:main"],
    }
    files |= {f"{name}.dist-info/{file}": "\n".join([*lines, ""]).encode() for file, lines in info.items()}
    record = [f"{file},sha256={_sha256(content)},{len(content)}" for file, content in files.items()]
    files[f"{name}.dist-info/RECORD"] = "\n".join([*record, f"{name}.dist-info/RECORD,,", ""]).encode()
    return f"{name}-py3-none-any.whl", zipped(files)


def _package_files() -> dict[str, bytes]:
    """The engine's code and page templates, by their paths in the wheel."""
    files = {}
    for file in sorted(bundled.PACKAGE.rglob("*.py")):
        path = file.relative_to(bundled.PACKAGE)
        # A lab is never a package, so this leaves out whatever is bundled or was put beside the code.
        if path.parts[0] != "_bundled" and file.with_name("__init__.py").exists():
            files[f"grader/{path.as_posix()}"] = file.read_bytes()
    for file in sorted(bundled.TEMPLATES.rglob("*")):
        if file.suffix in _PAGES:
            path = file.relative_to(bundled.TEMPLATES)
            files[f"grader/_bundled/templates/{path.as_posix()}"] = file.read_bytes()
    return files


def pins(settings: Settings) -> list[str]:
    """Each library that the grader and this lab need, directly or not, at its installed version."""
    names = [*map(libraries.distribution, settings.libraries), *settings.requirements]
    own = [need for need in map(Requirement, names) if _applies_everywhere(need, "")]
    return [f"{name}=={version}" for name, version in sorted(needed([settings.extra], own).items())]


def needed(extras: Collection[str] = (), own: Collection[Requirement] = ()) -> dict[str, str]:
    """The installed versions of the grader's requirements with these extras, of `own`, and of all theirs."""
    found: dict[str, str] = {}
    waiting, seen = [*_needs(PROJECT, extras), *own], set()
    while waiting:
        requirement = waiting.pop()
        name = canonicalize_name(requirement.name)
        key = (name, *sorted(requirement.extras))
        if key not in seen:
            seen.add(key)
            found[name] = Version(metadata.version(name)).public
            waiting += _needs(name, requirement.extras)
    return {name: version for name, version in found.items() if name != PROJECT}


def _needs(name: str, extras: Collection[str]) -> Iterator[Requirement]:
    """A package's requirements on every system. pip adds those that only the student's system has."""
    for requirement in map(Requirement, metadata.requires(name) or ()):
        if any(_applies_everywhere(requirement, extra) for extra in ("", *extras)):
            yield requirement


def _applies_everywhere(requirement: Requirement, extra: str) -> bool:
    marker = requirement.marker
    return marker is None or all(marker.evaluate({**system, "extra": extra}) for system in _SYSTEMS)


def zipped(files: Mapping[str, bytes]) -> bytes:
    """A zip without dates, so that the same files always give the same bytes."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def _sha256(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
