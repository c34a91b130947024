"""`halluspan prepare`."""

from halluspan.cli import options
from halluspan.console import note


def prepare(model: options.ModelOption = "full", backbone: options.BackboneOption = None) -> None:
    """Download and build what a model needs, so that later starts are quick and need no network."""
    from halluspan.model.folder import Model, model_folder
    from halluspan.network.cache import cache_folder
    from halluspan.network.runtime import Runtime

    judges = Model.load(model_folder(model)).judges
    if not (costly := {role: judge for role, judge in judges.items() if judge.has_encoder}):
        note(f"{model} has no encoder, so it needs no preparing.")
        return
    # A check goes on without a cache, but here that is the failure.
    cache_folder().mkdir(parents=True, exist_ok=True)
    (cache_folder() / "lock").touch()
    for role, judge in costly.items():
        note(f"Preparing the {role} judge")
        judge.start(Runtime("cpu", backbone), contest=True)
    note(f"Prepared in {cache_folder()}")
