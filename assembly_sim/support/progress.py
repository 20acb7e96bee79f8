"""How long work tells whoever is watching what it is doing."""


class Progress:
    """A Progress is told how work advances. This one is silent; the commands show a bar."""

    def begin(self, stage: str, total: float | None = None) -> None:
        """Start a new stage, of `total` units of work if that is known."""

    def reach(self, done: float) -> None:
        """Report that `done` units of the current stage are complete."""


SILENT = Progress()
