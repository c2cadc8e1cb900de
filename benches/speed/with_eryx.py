"""For each line of input, have eryx run a script in a fresh sandbox with the imports baked in, and answer with a line.

It has no files, so the table is put into the code as text.
"""

import sys
from pathlib import Path

import eryx

script, table = (Path(path).read_text() for path in sys.argv[1:])
code = (
    script.replace('args.table.open(newline="")', f"io.StringIO({table!r})")
    .replace("is_zipfile(args.table)", "is_zipfile(io.BytesIO())")
    .replace("parse_args()", "parse_args(['table'])")
    .replace('if __name__ == "__main__":', "import io\nif True:")
)
factory = eryx.SandboxFactory(imports=["argparse", "csv", "io", "json", "re", "zipfile", "collections", "pathlib"])
for _ in sys.stdin:
    assert "top" in factory.create_sandbox().execute(code).stdout_text
    print(flush=True)
