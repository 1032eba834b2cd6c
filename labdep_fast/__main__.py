"""The process of the `labdep` command, which is also `python -m labdep_fast`."""

import gc


def run() -> None:
    # Imports make tens of thousands of objects and no garbage. Searching them, then and at exit, slows a short run.
    gc.set_threshold(50_000)
    from labdep_fast.cli import main

    try:
        main(prog_name="labdep")
    finally:
        gc.freeze()


if __name__ == "__main__":
    run()
