from collections.abc import Callable

class Tidier:
    def __init__(
        self,
        describe: Callable[[str], tuple[str | None, bool]],
        rewrite: Callable[[str], str],
        compose: Callable[[str], str],
    ) -> None: ...
    def clean(self, text: str) -> str: ...
