"""The commands `report`, `plot`, `derive`, `export` and `games`."""

import os
import shutil
import sys

import click

from exactboard.cli import options
from exactboard.cli.output import emit
from exactboard.errors import ExactboardError, located, quoted

_DERIVE_FORMATS = {".txt": "text", ".md": "markdown", ".tex": "latex"}


@click.command()
@options.model
@options.settings
@options.output("Write an .html page, with pictures.")
@options.limits
def report(model: str, settings: options.Texts, output: str | None, limits: options.Texts) -> None:
    """Tell what a person wants to know about a game or a chain."""
    from exactboard.present.reports.document import render
    from exactboard.present.reports.report import contents, report

    analysis = options.open_model(model, settings, limits)
    if output is not None:
        report(analysis, output)
        return
    width = min(max(shutil.get_terminal_size().columns, 40), 100)
    bold = bool(sys.stdout and sys.stdout.isatty()) and not os.environ.get("NO_COLOR")
    emit(render(*contents(analysis), width, bold=bold))


@click.command()
@options.model
@click.argument(
    "kind",
    required=False,
    help="board, length, long-run, outcomes, graph, strategy, result or accumulated('EVENT'). "
    "With none, one that the model has.",
)
@options.output("A .png, .svg or .pdf.", required=True)
@options.settings
@options.by_roll
@click.option("--shade", metavar="BY", help="board: by visits, long-run or none.")
@click.option(
    "--after",
    type=click.IntRange(0),
    metavar="N",
    help="board: shade by the chances after N steps.",
)
@click.option(
    "--versus",
    multiple=True,
    metavar="RULES",
    help="length, outcomes: add a rule set, as in --versus 'start=1; dice=d8'.",
)
@click.option("--groups", is_flag=True, help="long-run: rank the groups.")
@click.option(
    "--top", type=click.IntRange(1), metavar="N", help="long-run: the most bars, or else 40."
)
@click.option("--over", metavar="X,Y", help="strategy: the coordinates of the state on the axes.")
@click.option(
    "--where",
    multiple=True,
    metavar="KEY=VALUE",
    help="strategy: fix another, as in --where opponent=30.",
)
@options.limits
def plot(
    model: str,
    kind: str | None,
    output: str,
    settings: options.Texts,
    by_roll: bool,
    shade: str | None,
    after: int | None,
    versus: options.Texts,
    groups: bool,
    top: int | None,
    over: str | None,
    where: options.Texts,
    limits: options.Texts,
) -> None:
    """Draw a board, a distribution, a state diagram or a strategy."""
    from exactboard.formats.pasted.literals import split
    from exactboard.present.pictures.plot import plot
    from exactboard.questions.analysis import Analysis

    analysis = options.open_model(model, settings, limits)
    analysis = analysis.by_roll if by_roll else analysis
    sets = {"; ".join(settings or ["usual rules"]): analysis}
    for changes in versus:
        with located(f"--versus {quoted(changes)}"):
            rules = options.rules_of(split(changes, ";"))
            sets[changes] = Analysis(analysis._view.with_rules(rules))
    axes = None if over is None else [name.strip() for name in over.split(",")]
    fixed: dict[str | int, object] | None = dict(options.rules_of(where).items()) or None
    plot(
        sets, kind, output, shade=shade, after=after, groups=groups, top=top, over=axes, where=fixed
    )


@click.command()
@options.model
@click.argument("question", help="See above.")
@options.settings
@click.option("--format", "form", metavar="FORMAT", help="text, markdown or latex.")
@click.option("--markdown", is_flag=True, help="The same as that format.")
@click.option("--latex", is_flag=True, help="The same as that format.")
@click.option("--method", metavar="METHOD", help="first-step or matrix.")
@options.output()
@options.limits
def derive(
    model: str,
    question: str,
    settings: options.Texts,
    form: str | None,
    markdown: bool,
    latex: bool,
    method: str | None,
    output: str | None,
    limits: options.Texts,
) -> None:
    """Show the working, as a textbook's solution would.

    \b
    It derives these questions, in any view, and arithmetic on them:
      P(...), E(...), Var(...), after(n), matrix^n, eigenvalues, sequence(...)
      reaches(...), ends, outcomes, visits, fundamental, total, discounted, by_start(...)
      length, time_to(...) and return_time: mean, variance, stdev, exactly, at_most,
        at_least, median, quantile, generating_function
      classes, period, transient, absorbing, is_irreducible, is_regular, is_absorbing
      stationary, classes[i].stationary, long_run, rate, is_reversible, visits_per_return
      mean_passage_times, ergodic_fundamental, kemeny, distance(n), mixing_time()

    A FILE is a .txt, .md or .tex.
    """
    from exactboard.present.export import by_suffix, save
    from exactboard.worked.derive import derive

    chosen = {name for name in (form, markdown and "markdown", latex and "latex") if name}
    if len(chosen) > 1:
        raise ExactboardError("More than one format is asked for. Choose one.")
    if output and not chosen:
        chosen.add(by_suffix(output, _DERIVE_FORMATS))
    form = chosen.pop() if chosen else "text"
    analysis = options.open_model(model, settings, limits)
    working = derive(analysis, question, format=form, method=method)
    if output:
        save(analysis, output, f"{working}\n".encode())
    else:
        emit(working)


@click.command()
@options.model
@options.output("A .csv, .tex, .drn, .graphml or .dot.", required=True)
@options.settings
@options.by_roll
@click.option(
    "--what",
    metavar="PART",
    help="chain, strategy or mdp. Where best play chooses, .csv takes the strategy "
    "and .drn the MDP.",
)
@options.limits
def export(
    model: str,
    output: str,
    settings: options.Texts,
    by_roll: bool,
    what: str | None,
    limits: options.Texts,
) -> None:
    """Write the exact matrix, the strategy or the MDP to a file."""
    from exactboard.present.export import export

    analysis = options.open_model(model, settings, limits)
    export(analysis.by_roll if by_roll else analysis, output, what=what)


@click.command()
@click.argument("name", required=False, help="A game to print.")
def games(name: str | None) -> None:
    """List the catalogue, or print one game's rules or program."""
    from exactboard.boards.catalogue import game_names, rules_text

    if name is not None:
        emit(rules_text(name).rstrip("\n"))
        return
    rows = {each: _kind_and_title(rules_text(each)) for each in game_names()}
    width = max(map(len, rows))
    emit("\n".join(f"{key:{width}}  {kind:9}  {title}" for key, (kind, title) in rows.items()))


def _kind_and_title(text: str) -> tuple[str, str]:
    import tomllib

    # A program's docstring begins with its title. Importing it would slow the listing.
    if text.startswith('"""'):
        return "game", text.removeprefix('"""').partition(":")[0]
    rules = tomllib.loads(text)
    return rules["kind"], rules["name"]
