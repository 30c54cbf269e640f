"""The process behind the command `exactboard`, and behind `python -m exactboard`."""

import gc
import os
import signal
import sys


def main() -> None:
    """Run the command as the whole process."""
    # This comes before the imports, where Python's own handler would print a traceback. Later, it
    # would wait for flint to return, which can take minutes.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Imports and chains make many lasting objects, and collecting, at exit too, only rescans them.
    gc.set_threshold(1_000_000)
    # Our dense matrices are small, and numpy takes longer to start its threads than they save.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from exactboard.cli.main import run

    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)


if __name__ == "__main__":
    main()
