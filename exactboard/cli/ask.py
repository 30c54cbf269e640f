"""`exactboard ask`."""

import json
import math
import sys

import click

from exactboard.cli import options
from exactboard.cli.output import complain, emit
from exactboard.errors import ExactboardError, located, quoted
from exactboard.limits import Limits

# A line that holds only \b keeps the next paragraph's lines as they are.
_QUESTIONS = """\b
Questions count steps from the start. A step is a turn, or with --by-roll a roll.

\b
Where play ends:
  outcomes[100]          the chance of finishing there
  ends, traps            the chance of ever finishing; the squares that can't finish
  reaches(84)            the chance of ever standing there

\b
What a program returns:
  result.mean            also variance, stdev, median, quantile(0.9), distribution
  result.exactly(7)      also at_most(7), at_least(7)
  result[1].mean         one part of a tuple, or result["turns"] of a dict

\b
How long it takes:
  length.mean            also variance, stdev, skewness, kurtosis, moment(3), shortest,
                         longest, mode, median, quantile(0.9), generating_function
  length.exactly(7)      also at_most(7), at_least(7); n in place of 7 gives a formula
  time_to(84).mean       the hitting time of a square, with the same questions
  return_time.mean       the time until play is on the start again
  mean_passage_times     the matrix of mean hitting times; also kemeny

\b
Where play is after some steps (X3 or X[3] is the square after 3):
  after(3)[14]           the chance of standing there; n in place of 3 gives a formula
  P(X3 = 2 | X0 = 1)     any event, with = != < <= > >= in, and (or a comma), or, not
  E(X3^2 | X1 = 0)       an expectation; also Var(X3), and probability({3: 2}, given={0: 1})

\b
The long run:
  long_run[24]           the long-run share of steps that end there
  stationary[0]          the stationary distribution
  visits_per_return[1]   the expected visits there between two visits to the start
  distance(5)            the total variation from stationary; also mixing_time(1/4)

\b
Visits and rewards:
  visits[26]             the expected steps that begin there
  total("chute")         the expected sum of an event over a game; also of {"x": 2, 39: -50}
  rate("jailed")         the same for each step, in the long run
  discounted("x", 0.9)   the sum with step k weighted by 0.9^k
  accumulated("x")       the distribution of a game's sum: .mean, .variance, .at_most(3), ...

\b
Dice and boards:
  dice[6]                the chance of a total
  rolls_per_turn         the mean rolls in a turn
  sequence(1, 6).path    those rolls played; also probability, finishes, turns
  always(2).finishes     that pattern repeated; also turns, probability, path, cycle
  shortest_wins.count    the fastest wins; also turns, probability, and shortest_wins[0]
  jump_effects()[80]     the change in length.mean, or in a question given, without that jump

\b
Choices and several players:
  advice(10), choices    each option's value in a state, or after a roll; every decision
                         under --set horizon=5, also advice(10, steps_left=2)
  race(2).wins[1]        each seat's chance; also race([0, 26]), .draws, .rounds, .moves.mean

\b
Observed paths, hidden states (the rule emits) and groups of states:
  likelihood([0, 1, 1])  a path's probability, given its first state
  counts[0, 1]           for a file of observed states, how often that step was seen
  P(X2 = 0 | Y2 = 1)     Y2 is what is seen at time 2; a whole list has evidence([0, 1, 1])
  filtered([0, 1])[0]    the last state, given the list; smoothed([0, 1], 0) is the first
  likeliest_path([0, 1]) its states, probability, joint, and the count of paths that tie
  is_lumpable(X % 2)     whether groups are a chain; also of lists, as in [[0, 1], [2]]
  lumped(abs(X)).matrix  the view of that chain; lumped() has the coarsest groups

\b
The chain and its structure:
  states, matrix[0, 1]   the transition matrix, by place from 0; also graph, eigenvalues
  matrix^3, matrix^n     its powers, and matrix^oo their limit; one entry is (matrix^3)[0, 1]
  transient, absorbing   the states that play leaves for good; those where it has finished
  fundamental            the fundamental matrix; also ergodic_fundamental
  classes[0].states      the communicating classes; also closed, period, stationary
  period                 also is_absorbing, is_irreducible, is_regular, is_reversible
  notes                  what was repaired or assumed in reading the model

\b
Continuous time (a generator, or rates with --set time=continuous), where lengths are times:
  after(t)[0]            the chance of a state at a time; also P(X[0.5] = 1)
  length.density(t)      the density of a time
  forward_equations      Kolmogorov's differential equations; also backward_equations
  jump_chain.matrix      the embedded chain, which takes any question in steps

\b
For which value of a symbol:
  solve(ends = 1/2, p)   the values that solve it and leave the model a chain
  argmax(ends, p)        the values at which an answer is greatest; also argmin

\b
A chain by formula on 0..N or 0..oo, where the variable's own name asks for a formula:
  recurrence             transient, null recurrent or positive recurrent
  stationary[i]          also starting_at(i).length.mean; --set "assume=p < 1/2" picks a case

\b
Tables, which are answers by square:
  long_run.top(5)        the largest entries; also by_group, for the groups' sums
  dice.mean              where keys are numbers; also variance, stdev, at_most(4), at_least(4)
  by_start("ends")       the table of a question's answer from every state

\b
Views, which go before a question:
  by_roll.length.mean    starting_at(79).length.mean    given(100).length.mean
  reversed.matrix        starting_at("stationary").P(X0 = 1, X1 = 2)
  approximate(15).length.mean, as --decimal does, where the fraction is too long

\b
Answers combine with + - * / ^, sum, len, sqrt, exp, abs, min, max and diff:
  1 - length.at_most(999)    diff(length.mean, p)
"""


@click.command(epilog=_QUESTIONS)
@options.model
@click.argument("questions", nargs=-1, required=True, metavar="QUESTION...", help="See below.")
@options.settings
@options.digits()
@options.in_decimals
@options.as_json
@click.option("--latex", "as_latex", is_flag=True, help="Print LaTeX.")
@options.by_roll
@options.limits
def ask(
    model: str,
    questions: options.Texts,
    settings: options.Texts,
    digits: int,
    in_decimals: bool,
    as_json: bool,
    as_latex: bool,
    by_roll: bool,
    limits: options.Texts,
) -> None:
    """Answer questions exactly, with decimals beside the fractions."""
    from exactboard.present import answers
    from exactboard.questions.precision import is_slow

    if as_json and as_latex:
        raise ExactboardError("--json and --latex are two forms for one answer. Choose one.")
    analysis = options.open_model(model, settings, limits, digits if in_decimals else None)
    analysis = analysis.by_roll if by_roll else analysis
    objects, lines = [], []
    may_advise = not in_decimals and sys.stderr and sys.stderr.isatty()
    for question in questions:
        if may_advise and is_slow(analysis, question):
            may_advise = False
            complain("note: This fraction may take long. --decimal gives proved digits far sooner.")
        answer = analysis.ask(question)
        with located(f"In {quoted(question)}"):
            _require_printable(answer, analysis._view.limits)
            if as_json:
                objects.append(answers.as_json(question, answer, digits))
                continue
            ranked = answers.ranked_table(analysis, question)
            if as_latex:
                lines.append(answers.as_latex(answer, digits if in_decimals else None, ranked))
            elif len(questions) == 1:
                lines += answers.as_lines(answer, digits, in_decimals=in_decimals, ranked=ranked)
            else:
                lines += answers.as_named_lines(
                    question, answer, digits, in_decimals=in_decimals, ranked=ranked
                )
    emit(json.dumps(objects, indent=2) if as_json else "\n".join(lines))


def _require_printable(answer: object, limits: Limits) -> None:
    """Refuse a matrix whose zeros alone, at 3 bytes each, are more than a file may hold."""
    if 3 * math.prod(getattr(answer, "shape", ())) > limits.bytes:
        raise limits.refusal("bytes", "The matrix is too large to print; export it as .drn")
