"""The program's entry point."""

import sys

from workflows import signals


def main() -> int:
    signals.install()  # before the imports, which take a while
    from workflows import cli

    return cli.main()


if __name__ == "__main__":
    sys.exit(main())
