"""Write the checker's page to the file that the first argument names."""

import sys
from pathlib import Path

from rollbook.projections.pages.checker import render_checker_page

if __name__ == "__main__":
    Path(sys.argv[1]).write_text(render_checker_page(), encoding="utf-8", newline="\n")
