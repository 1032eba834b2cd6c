"""Builds every .pyx under labdep_fast/; each names its C++ sources in a `# distutils: sources` line."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

# LABDEP_CHECKED=1 restores bounds checks, for sanitizer and fuzzing runs.
CHECKED = os.environ.get("LABDEP_CHECKED") == "1"
FLAGS = ["-std=c++17", "-O3", "-g0", "-fvisibility=hidden", "-ffp-contract=off", "-fno-math-errno", "-Wno-psabi"]

extensions = [
    Extension(
        ".".join(source.with_suffix("").parts),
        [str(source)],
        language="c++",
        include_dirs=["csrc"],
        depends=[str(header) for header in sorted(Path("csrc").rglob("*.hpp"))],
        extra_compile_args=[*FLAGS, "-O1", "-g1", "-D_GLIBCXX_ASSERTIONS"] if CHECKED else FLAGS,
    )
    for source in sorted(Path("labdep_fast").rglob("*.pyx"))
]

setup(
    ext_modules=cythonize(
        extensions,
        build_dir="build/checked" if CHECKED else "build/cython",
        compiler_directives={"language_level": 3, "boundscheck": CHECKED, "wraparound": False, "cdivision": True},
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
