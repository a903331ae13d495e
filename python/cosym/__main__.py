"""The `cosym` command."""

import sys

from cosym._commands import main

if __name__ == "__main__":
    sys.exit(main())
