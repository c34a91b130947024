"""The command's entry point. Subcommands import their heavy parts only when they run."""

from halluspan.cli import summaries
from halluspan.cli.adapt import adapt
from halluspan.cli.detect import detect
from halluspan.cli.evaluate import evaluate
from halluspan.cli.index import index
from halluspan.cli.on_ray import OptionalRayAddress
from halluspan.cli.prepare import prepare
from halluspan.cli.serve import serve
from halluspan.console import new_app, run

app = new_app(no_args_is_help=True, help="Find the hallucinated spans in an LLM's answer.")
app.command(cls=OptionalRayAddress)(detect)
app.command()(evaluate)
app.command()(adapt)
app.command()(serve)
app.command()(index)
app.command()(prepare)
app.add_typer(summaries.app, name="summaries")


def main() -> None:
    run(app)
