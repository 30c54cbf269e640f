"""Every printed equation is read back and checked, against one value for each unknown."""

import re
import shutil
import subprocess

import pytest
import sympy
from hypothesis import given, settings

import exactboard as eb
from tests.strategies import matrices
from tests.support import DATA, DRUNKARD, OZ, PIG, refused

CAFE = DATA / "files" / "clean.csv"
TWO_CLASSES = "[1/5 1/5 0 3/5 0; 0 1/3 2/3 0 0; 0 1/4 3/4 0 0; 0 0 0 0 1; 0 0 0 2/5 3/5]"
RUIN = "[1 0 0 0; 1-p 0 p 0; 0 1-p 0 p; 0 0 0 1]"
AT = {sympy.Symbol("p"): sympy.Rational(2, 7), sympy.Symbol("n"): 3}


def printed_equations(text):
    """Yield each equation on one line, with its matrices as Matrix(...)."""
    for block in text.split("\n\n")[1:]:
        lines = [line for line in block.split("\n") if line.startswith("     ")]
        if block.startswith("     ") and not re.search(r"\[ ", block):
            yield from (line.strip() for line in lines if "->" not in line)
        elif block.startswith("     ") and sum("=" in line for line in lines) > 1:
            yield from (with_matrices([line]) for line in lines)
        elif block.startswith("     "):
            yield with_matrices(lines)


def with_matrices(lines):
    main = next(line for line in lines if "=" in line)
    for found in reversed(list(re.finditer(r"\[ .*? \]", main))):
        rows = [line[found.start() : found.end()] for line in lines]
        cells = [re.split(r"\s{2,}", row[1:-1].strip()) for row in rows if row.startswith("[ ")]
        matrix = "Matrix([" + ",".join(f"[{','.join(row)}]" for row in cells) + "])"
        # A row's name may stand between the sign and the matrix.
        before = re.sub(r"([=*]) +[^=*\]]* $", r"\1 ", main[: found.start()])
        main = before + matrix + main[found.end() :]
    return main.strip()


def value_of(side):
    side = re.sub(r"([a-zA-Z]+(?:\(\w+\))?\[[^\]]*\]|\bu\(\d+\))", r'Symbol("\1")', side)
    side = re.sub(r"^(?:chance|mean|variance|answer|[SX])$|\bX\b(?!\[)", r'Symbol("\g<0>")', side)
    return sympy.sympify(side, locals={"gcd": lambda *times: sympy.gcd_list(times)})


def assert_the_working_holds(text):
    """Return how many equations were checked."""
    known, named, claims = {}, {}, []
    for equation in printed_equations(text):
        sides = [side.strip() for side in equation.partition("≈")[0].split(" = ")]
        if re.match(r"det\(|[PQRNB] |I - Q|[ts] =|u\(\d+\) =", equation):
            claims += matrix_claims(sides, named)
            continue
        values = [value_of(side) for side in sides]
        if isinstance(values[0], sympy.Symbol) and not unknowns(values[-1]):
            # These letters are used afresh for each class.
            if values[0].name.startswith(("b[", "chance")):
                continue
            known.setdefault(values[0], values[-1])
        claims += [(values[0], other) for other in values[1:]]
    checked = 0
    for left, right in claims:
        if right is sympy.oo:
            continue
        gap = sympy.Matrix([left - right]).subs(known).subs(AT)
        if not gap.free_symbols:
            assert all(abs(sympy.N(entry, 40)) < 1e-30 for entry in gap), (left, right)
            checked += 1
    return checked


def unknowns(value):
    return value.free_symbols - AT.keys()


def matrix_claims(sides, named):
    matrices = [value_of(side) for side in sides if side.startswith("Matrix")]
    if not matrices:
        return []
    named[sides[0]] = value = matrices[-1]
    claims = [(matrices[0], value)]
    if sides[0] == "N":
        identity = sympy.eye(value.rows)
        claims += [(named["I - Q"], identity - named["Q"]), (value * named["I - Q"], identity)]
    if sides[0] == "B":
        claims.append((value, named["N"] * named["R"]))
    if sides[0] == "Q":
        claims.append((value, named["P"][: value.rows, : value.cols]))
    if sides[0].startswith("u(") and sides[1].startswith("u(") and sides[1][:-4] in named:
        claims.append((value, named[sides[1][:-4]] * named["P"]))
    return claims


CASES = [
    (CAFE, {}, "length.mean", "117/49"),
    (CAFE, {}, "length.variance", "1422/343"),
    (CAFE, {}, "visits['park']", "12/49"),
    (DRUNKARD, {}, "fundamental", "3/2"),
    (DRUNKARD, {"start": 1}, "outcomes", "3/4"),
    (DRUNKARD, {}, "starting_at({1: 1/2, 2: 1/2}).length.mean", "7/2"),
    (DRUNKARD, {}, "starting_at(1).given(4).length.mean", "= 5"),
    (DRUNKARD, {}, "classes", "gcd(2) = 2"),
    (DRUNKARD, {"start": 1}, "time_to(4).mean", "oo"),
    (RUIN, {"start": 1}, "outcomes[3]", "p^2/(p^2 - p + 1)"),
    (RUIN, {"start": 1}, "length.variance", "variance ="),
    (OZ, {}, "stationary", "2/5"),
    (OZ, {}, "long_run['N']", "1/5"),
    (OZ, {}, "time_to('S').mean", "10/3"),
    (OZ, {}, "after(6)['N']", "819/4096"),
    (OZ, {}, "after(20)", "u(20)"),
    (OZ, {}, "after(n)['N']", "1/5"),
    (OZ, {}, "sequence('N', 'S', 'S').probability", "1/16"),
    (TWO_CLASSES, {}, "long_run", "15/28"),
    ("[0 1 0; 0 0 1; 1 0 0]", {}, "after(n)", "sqrt(3)*I"),
    ("[1/2 1/2 0; 0 1/2 1/2; 0 0 1]", {}, "after(n)[1]", "n/2^n"),
    ("[0 1 0; 0 1/2 1/2; 0 0 1]", {}, "after(n)[1]", "KroneckerDelta"),
    ("[1-p p; 1/4 3/4]", {}, "after(n)[1]", "(3/4 - p)^n"),
    ("hi-ho-cherry-o", {}, "length.mean", "15.802"),
    ("chutes-and-ladders", {}, "sequence(1, 6)", "0 -> 38 -> 44"),
]


@pytest.mark.parametrize(("model", "rules", "question", "expected"), CASES)
def test_the_working_holds_and_ends_with_a_check(model, rules, question, expected):
    text = eb.derive(eb.analyze(model, **rules), question)
    assert expected in text
    assert re.findall(r"^\d+\. (\w+)", text, re.M)[-1] == "Check"
    assert assert_the_working_holds(text) >= 2


def test_the_reader_of_equations_catches_a_slip():
    text = eb.derive(CAFE, "length.mean")
    for right, wrong in ("72/49", "73/49"), ("(5/6) *", "(1/6) *"):
        with pytest.raises(AssertionError):
            assert_the_working_holds(text.replace(right, wrong))


@settings(max_examples=15)
@given(matrices(4))
def test_the_working_holds_on_any_chain(matrix):
    chain = eb.analyze(matrix, start=0)
    questions = "length.variance", "outcomes", "visits", "long_run", "classes", "after(2)"
    texts = [
        eb.derive(chain, question) for question in (*questions, "fundamental", "time_to(0).mean")
    ]
    assert sum(map(assert_the_working_holds, texts)) > 0


@pytest.mark.parametrize(
    ("model", "question"),
    [
        *(
            ("chutes-and-ladders", x)
            for x in ("length.variance", "fundamental", "visits", "after(9)")
        ),
        *(
            ("monopoly", x)
            for x in ("stationary", "by_roll.long_run[24]", "classes", "length.mean")
        ),
        (PIG, "outcomes['bust']"),
        (PIG, "long_run"),
    ],
)
def test_a_large_chain_shows_the_method_and_no_matrix(model, question):
    text = eb.derive(model, question)
    assert "[ " not in text
    assert "Check by substitution" in text
    assert len(text.splitlines()) < 90


def prose(model, question, **rules):
    return " ".join(eb.derive(eb.analyze(model, **rules), question).split())


LOADED = eb.Track(squares=14, dice={1: "p", 2: "1-p"}, jumps={7: 1, 12: 2})
# Only the last state of the ring has a way out.
LEAKY_RING = {i: {i + 1: 1} for i in range(13)} | {13: {0: "1/2", 14: "1/2"}, 14: {14: 1}}


@pytest.mark.parametrize(
    ("model", "question", "said", "unsaid"),
    [
        (DRUNKARD, "starting_at(0).outcomes", "never leaves it", "row of the start"),
        (DRUNKARD, "starting_at({0: 1/2, 1: 1/2}).outcomes[0]", "Weigh each", "row of the start"),
        (DRUNKARD, "starting_at(1).outcomes[2]", "only in 0 and 4", "none"),
        (TWO_CLASSES, "outcomes", "never ends", "none"),
        ("[0 1/2 1/2 0; 0 1 0 0; 0 0 0 1; 0 0 1 0]", "outcomes", "closed class at j", "absorbed"),
        ("[0 1 0; 0 1 0; 0 0 1]", "time_to(2).mean", "One way there", "other ways"),
        (OZ, "after(2*n)['N']", "in place of n", "none"),
        (OZ, "after(z)['N']", "u(z)[N] = 1/5 - (-1/4)^z/5", "u(n)"),
        (OZ, "after(0)", "answer[R] = 1", "last step"),
        (OZ, f"sequence({['R'] * 41})", "first 40 of its 41 moves", "last move"),
        (LEAKY_RING, "classes", "r[13] = 1/2", "r[0]"),
        (eb.Track(squares=20), "classes", "is 21; the first 12 follow", "none"),
        (eb.Track(squares=20, dice=[1, 2]), "visits[2]", "v[2] = 3/4", "v[0]"),
        (eb.Track(squares=20, dice=[1, 2]), "after(2)[9]", "u(2)[9] = 0", "none"),
        ("chutes-and-ladders", "visits[1]", "no state of the chain", "canonical"),
        ("chutes-and-ladders", "time_to(1).mean", "No step ends on the target", "none"),
        ("monopoly", "after(1)[10]", "sum for the states 10 and 10 (in jail)", "none"),
        (LOADED, "length.mean", "holds exactly, but is too long", "* ((a formula"),
    ],
)
def test_the_words_fit_the_case(model, question, said, unsaid):
    words = prose(model, question)
    assert said in words
    assert unsaid not in words


@pytest.mark.parametrize(
    ("model", "question", "is_cut"),
    [
        ("hi-ho-cherry-o", "after(n)[10]", True),
        (OZ, "after(2000)", True),
        (eb.Track(squares=20), "visits", True),
        (eb.Track(squares=20), "fundamental", True),
        (DRUNKARD, "fundamental", False),
        (OZ, "after(n)", False),
    ],
)
def test_an_answer_that_is_cut_says_how_to_get_it_whole(model, question, is_cut):
    assert ("put the same question to exactboard ask" in prose(model, question)) == is_cut


def test_a_formula_in_two_counts_of_steps_is_refused():
    with refused("after(n + z)"):
        eb.derive(OZ, "after(n + z)")


def test_a_question_with_no_working():
    with refused("no worked solution", "length.mean"):
        eb.derive(OZ, "length.median")
    with refused("format", "'latex'"):
        eb.derive(OZ, "stationary", format="pdf")


HOSTILE = ["<b>", r"50%_&\input", "=1+1", "[red]", "{}$α中"]
NAMED = eb.analyze(DRUNKARD, states=HOSTILE, start=HOSTILE[1])


def test_names_stay_text():
    markdown, latex = (eb.derive(NAMED, "outcomes", format=form) for form in ("markdown", "latex"))
    assert all(name in eb.derive(NAMED, "outcomes") for name in HOSTILE)
    assert "<b>" not in markdown
    assert r"50\%\_\&\textbackslash{}input" in latex
    assert r"\input" not in latex


def test_a_name_keeps_its_spaces():
    assert "( a ) -> b" in prose([[0, 1], [1, 0]], "classes", states=["( a )", "b"])


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles(tmp_path):
    documents = [eb.derive(eb.analyze(x, **rules), q, format="latex") for x, rules, q, _ in CASES]
    documents += [
        eb.derive(NAMED, question, format="latex") for question in ("outcomes", "classes")
    ]
    for model in NAMED, "chutes-and-ladders":
        eb.export(model, tmp_path / "matrix.tex")
        documents.append((tmp_path / "matrix.tex").read_text(encoding="utf-8"))
    for document in documents:
        (tmp_path / "page.tex").write_text(document, encoding="utf-8")
        arguments = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "page.tex"]
        ran = subprocess.run(arguments, cwd=tmp_path, capture_output=True, errors="replace")
        assert ran.returncode == 0, ran.stdout[-600:]


def test_the_command_takes_its_format_from_a_flag_or_the_file(command, tmp_path):
    assert command("derive", OZ, "stationary", "--markdown").out.startswith("# Matrix: stationary")
    assert command("derive", OZ, "stationary", "-o", tmp_path / "a.tex").status == 0
    assert (tmp_path / "a.tex").read_text().startswith(r"\documentclass")
