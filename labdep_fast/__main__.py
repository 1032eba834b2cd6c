"""`python -m labdep_fast` is the `labdep` command."""

from labdep_fast.cli import main

if __name__ == "__main__":
    main(prog_name="labdep")
