"""The command's entry point. Subcommands import their heavy parts only when they run."""

from halluspan.console import new_app, run

app = new_app(no_args_is_help=True, help="Find the hallucinated spans in an LLM's answer.")


def main() -> None:
    run(app)
