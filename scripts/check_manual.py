"""Runs the manual's blocks of Python, C++ and C: each page's in order, in a folder of its own.

python scripts/check_manual.py PREFIX_OF_THE_INSTALLED_LIBRARY
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

prefix = Path(sys.argv[1]).resolve()
[library] = prefix.glob("lib*/**/libbagwood.a")

for page in [Path("README.md"), *sorted(Path("docs").glob("*.md"))]:
    blocks = re.findall(
        r"^```(python|cpp|c)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE
    )
    print(f"{page}: {len(blocks)} blocks", flush=True)
    python = "\n".join(code for language, code in blocks if language == "python")
    with tempfile.TemporaryDirectory() as folder:

        def run(*command: object, folder: str = folder) -> None:
            subprocess.run(
                list(map(str, command)),
                cwd=folder,
                check=True,
                env=os.environ | {"MPLBACKEND": "Agg"},
            )

        run(sys.executable, "-c", python)
        for language, code in (block for block in blocks if block[0] != "python"):
            Path(folder, source := f"block.{language}").write_text(code)
            compiler = ["c++", "-std=c++17"] if language == "cpp" else ["cc", "-std=c99"]
            run(*compiler, "-Wall", "-Werror", "-I", prefix / "include", "-c", source)
            run("c++", "block.o", library, "-pthread", "-o", "block")
            run("./block")
