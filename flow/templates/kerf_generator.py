"""A FuseSoC generator that compiles a Kerf kernel with the `kerf` on the path."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import yaml

FLAGS = ("top", "schedule", "target", "clock", "name", "reset")


def command(root: Path, parameters: dict[str, Any]) -> list[str]:
    unknown = parameters.keys() - {"source", "defines", *FLAGS}
    if unknown or "source" not in parameters:
        sys.exit(f"kerf needs `source`, and takes `defines` and {FLAGS}")
    flags = [f"--{flag}={parameters[flag]}" for flag in FLAGS if flag in parameters]
    for name, value in parameters.get("defines", {}).items():
        flags += ["-D", f"{name}={value if isinstance(value, str) else json.dumps(value)}"]
    return ["kerf", "build", str(root / parameters["source"]), *flags]


def main() -> None:
    request = yaml.safe_load(Path(sys.argv[1]).read_text())
    if not shutil.which("kerf"):
        sys.exit("`kerf` is not on the path")
    line = command(Path(request["files_root"]), request["parameters"] or {})
    if status := subprocess.call(line):
        sys.exit(status)

    files = [path.name for path in Path().glob("*.v")]
    core = {
        "name": request["vlnv"],
        "filesets": {"rtl": {"files": files, "file_type": "verilogSource-2005"}},
        "targets": {"default": {"filesets": ["rtl"]}},
    }
    Path("kernel.core").write_text("CAPI=2:\n" + yaml.safe_dump(core))


if __name__ == "__main__":
    main()
