import subprocess
import sys

import pytest

import exactboard as eb
from tests.support import R, noted, refused


@pytest.mark.parametrize(
    "text",
    [
        "a = .3\nb = .2\nP = [[1-a, a], [b, 1-b]]",
        "a = .3; b = .2;\nP = [1-a a; b 1-b];",
        "% rates\na = 0.3;  % up\nb = 1/5;\n[1-a a; b 1-b]",
        "import numpy as np\n\na, b = .3, .2\nn = 50\nP = np.array([[1-a, a], [b, 1-b]])\nprint(P)",
        "a: float = .3\nb = a - .1\nP: list[list[float]] = [[1-a, a], [b, 1-b]]",
        "a = Fraction(3, 10)\nP = Matrix([[1-a, a], [0.2, 0.8]])",
        "a <- 0.3\nb <- 0.2\nP <- matrix(c(1-a, a, b, 1-b),\n  nrow = 2,\n  byrow = TRUE)",
        "const a = 0.3; // up\nconst P: number[][] = [\n [1-a, a], /* down */ [0.2, 0.8],\n];",
        "double P[2][2] = {{0.7, 0.3}, {0.2, 0.8}};",
        "static final double[][] P = {{0.7, 0.3}, {0.2, 0.8}};",
        "double[][] P = new double[][] {\n {0.7, 0.3},\n {0.2, 0.8}\n};",
        "#define A 0.3\nfloat P[2][2] = {{1-A, A}, {0.2f, 0.8f}};",
        "const a = 0.3, b = 0.2;\nconst P = [[1 - a, a], [b, 1 - b]];",
        "a = 0,3\nb = 0,2\n1-a;a\nb;1-b",
        "a = 3e-1\nb = 20%\n1-a a\nb 1-b",
        "```python\nP = [[0.7, 0.3], [0.2, 0.8]]\n```\n",
        "from fractions import Fraction as F\nP = [[F(7, 10), Fraction('0.3')], [F(1, 5), 0.8]]",
        "P = np.array([[.7, .3], [.2, .8]], dtype=float)\nprint(P.sum(axis=1))",
        "clear; clc;\nP = [.7 .3\n .2 .8];\nP^8",
        "m = {{.7, .3}, {.2, .8}};\nMatrixPower[m, 10] // MatrixForm",
        "P = Rational(1, 10) * Matrix([[7, 3], [2, 8]])",
        "P <- matrix(data = c(.7, .3, .2, .8), byrow = TRUE, 2L)\nrowSums(P)",
        "rbind(a = c(.7, .3), c(.2, .8))",
        "((.7, .3)\n (.2, .8))",
        "[[.7 .3]; [.2 .8];]",
        "[\\frac{7}{10} \\frac{3}{10}; .2 .8]",
        "Transition matrix P = [p_ij]\n7/10 3/10\n1/5 4/5",
        "7/10 3/10\n1/5 4/5\nv = [1 0]",
        "P = torch.tensor([[0.7, 0.3], [0.2, 0.8]])",
        "Step 1. The weather:\n[[0.7 0.3]\n [0.2 0.8]]",
        "States S = {dry, wet}\n7/10 3/10\n1/5 4/5",
        ">> P = [.7 .3; .2 .8];",
        ">>> P = np.array([[.7, .3],\n...   [.2, .8]])",
        "P = np.array([[.7, .3],\\\n [.2, .8]])",
        "@Getter\nprivate double[][] P =\n  {{0.7, 0.3}, {0.2, 0.8}};",
        "enum Sky { Dry, Wet };\nconst double P[2][2] = {{0.7, 0.3}, {0.2, 0.8}};",
        "P := [][]float64{{0.7, 0.3}, {0.2, 0.8}}",
        "let p: Vec<Vec<f64>> = vec![vec![0.7, 0.3], vec![0.2, 0.8]];",
        "n <- 2\nP <- t(matrix(c(.7, .3, .2, .8), nrow = n))",
        "P <- matrix(c(.7, .2, .3, .8), 2)\nmc <- new('markovchain', transitionMatrix = P)",
        "a = .3, b = .2\n1-a a\nb 1-b",
        "a = .3\n\\begin{pmatrix}1-a & a \\\\ .2 & .8\\end{pmatrix}",
    ],
)
def test_a_matrix_after_its_values(text):
    assert eb.analyze(text).matrix.tolist() == [[R(7, 10), R(3, 10)], [R(1, 5), R(4, 5)]]


@pytest.mark.parametrize(
    "text",
    [
        "s <- c('é', 'b')\nP <- matrix(c(1-p, p, 0, 1), 2, byrow = T, dimnames = list(s, s))",
        "matrix(c(1-p, 0, p, 1), 2, dimnames = list(from = c('é', 'b'), to = c('é', 'b')))",
        "dict(é=dict(é=1-p, b=p),\n b=dict(b=1))",
        "{é = {é = 1−p, b = p}, b = {b = 1}}",
        "type S = 'é' | 'b';\nconst P: Record<S, Row> = {é: {é: 1-p, b: p}, b: {b: 1}}",
        "s <- c('é', 'b')\nnew('markovchain', states = s, byrow = TRUE, name = 'x',\n"
        "  transitionMatrix = rbind(c(1-p, p), c(0, 1)))",
        "P = [1-p p; 0 1];\nmc = dtmc(P, 'StateNames', {'é', 'b'});",
        "mc = qe.MarkovChain([[1-p, p], [0, 1]], ['é', 'b'])",
        'stateNames = ["é", "b"];\nP = [1-p p; 0 1];',
        "states = ['é',\n 'b']\nP = [[1-p, p], [0, 1]]",
    ],
)
def test_pasted_names(text):
    chain = eb.analyze(text)
    assert (chain.states, str(chain.length.mean)) == (["é", "b"], "1/p")


def test_a_decimal_keeps_digits_that_a_float_would_lose():
    chain = eb.analyze(f"{{a: {{a: 0.{'9' * 30}, b: 1e-30}}, b: {{b: 1}}}}")
    assert chain.length.mean == 10**30


def test_a_first_row_of_values_is_no_header():
    assert eb.analyze("a=.3; b=.2\nP = [.5 a b; .1 .6 a; .25 .25 .5]").after(1)[2] == R(1, 5)


def test_a_pasted_value_can_be_changed():
    assert eb.analyze("a = .3\n[1-a a; 0 1]", values={"a": "1/4"}).length.mean == 4


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("a = .3\na = .4\nP = [1-a a; 0 1]", "two values"),
        ("P = [[.5, .5], [0, 1]]\nQ = P.T", "2 tables"),
        ("P = [[.5, .5], [0, 1]]\nP[0][0] = 1", "two values"),
        ("P = pd.DataFrame([[.5, .5], [0, 1]])\nP.iloc[0, 0] = 1", "just the matrix"),
        ("pd.DataFrame([[.5, .5], [0, 1]], columns=list('ab'))", "Spell out"),
        ("pd.DataFrame([[.5, .5], [0, 1]], index=['a', 'b', 'c'])", "2 rows"),
        ("P = [[.5, .5], [0, 1]]\nnp.fill_diagonal(P, 0)", "isn't run"),
        ("snakes = {9: 2}\nsnakes.update({7: 1})", "just the matrix"),
        ("snakes = {9: 2}\nprint(snakes.pop(9))", "isn't run"),
        ("matrix(c(1, 0, 0, 1), 2, dimnames = list(c('a', 'b')))", "2 names"),
        ("matrix(c(1, 0, 0, 1), 2, dimnames = list(c('a', 'b'), c('a', 'b', 'c')))", "2 names"),
        ("matrix(c(1, 0, 0, 1), nrow = 0)", "no square"),
        ("matrix([[1, 0], [0, 1]], nrow = 7)", "don't fit"),
        ("snakes = {9: 2}\nif (easy) delete snakes[9];", "isn't run"),
        ("P = [[.5, .5], [0, 1]]\nif hard\n  a = 1\nend", "isn't run"),
        ("matrix(c(1, 0, 0, 1), 2, byr = TRUE)", "don't fit"),
        ("matrix(c(1, 0, 0, 1), byrow = T, byrow = F)", "twice"),
        ("P = [[1]]" + "*2" * 5000, "just the matrix"),
        ("snakes = {9: 2}\nadd_ladder(3, 11)", "isn't run"),
        ("void init() {\n  snakes.put(9, 2);\n}", "isn't run"),
        ("T = zeros(2, 2);\nT(1,2) = 1;\nT(2,1) = 1;", "isn't run"),
        ("new('markovchain', byrow = FALSE, transitionMatrix = rbind(c(1, 0), c(0, 1)))", "fit"),
        ("a = log(2)\nP = [1-a a; 0 1]", "values.a"),
        ("a = np.random.rand()\nP = [1-a a; 0 1]", "values.a"),
        ("P = [[.5, .5], [0, 1]]\nQ = [[1, 0], [0, 1]]", "just the matrix"),
    ],
)
def test_code_that_is_not_followed(text, word):
    with refused(word):
        eb.analyze(text)


@pytest.mark.parametrize(
    "text",
    [
        "let links: Array<Link> = [{from: 3, to: 11}, // it's up\n {from: 14, to: 4}] as const;",
        "/* The board\n (classic) */\nconst LADDERS = {3: 11};\nconst SNAKES = {14: 4}; // down",
        "const ladders: Record<number, number> = {3: 11}\nconst snakes = [{head: 14, tail: 4}]",
        "const ladders = [{bottom: 3, top: 11}]\nconst snakes = [{top: 14, bottom: 4}]",
        "export const snakesAndLadders = new Map([[3, 11], [14, 4]]);",
        "BOARD_SIZE = 20\nLADDERS: dict[int, int] = {3: 11}\nCHUTES = {14: 4}",
        "const SIZE = 20;\nconst LINKS = [{start: 3, end: 11}, {start: 14, end: 4}];",
        "interface L {\n  from: number;\n}\nconst l: L[] = [[3, 11], [14, 4]];\nexport default l;",
        "ladders = [3 11];\nsnakes = [14 4];\ndisp(ladders)",
        "ladders <- list(c(3, 11))\nsnakes <- list(c(14, 4))",
        "squares = 20\njumps = {3 = 11, 14 = 4}",
        "const snake = [{start: 14, end: 4}];\nconst ladder = [{start: 3, end: 11}];",
        "const Map<int, int> ladders = {3: 11};\nconst Map<int, int> snakes = {14: 4};",
        "ladders := map[int]int{\n  3: 11, // up\n}\nsnakes := map[int]int{14: 4}",
        "let jumps = HashMap::from([(3, 11), (14, 4)]);",
        "board = {3: 11, 14: 4}",
        'squares = 20\ndice = "d6"\njumps = {3: 11, 14: 4}',
    ],
)
def test_a_pasted_board(text):
    rules = {} if "20" in text else {"squares": 20}
    assert eb.analyze(text, **rules).matrix == eb.analyze(eb.Track(20, jumps={3: 11, 14: 4})).matrix


def test_a_catalogue_game_needs_no_reader_of_tables():
    code = "import sys, exactboard; exactboard.analyze('chutes-and-ladders'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "exactboard.formats.load" in modules
    assert not {"exactboard.formats.tables.interpret", "chardet", "json5"} & {*modules}


# Its rows and its columns both sum to 1, so only the code says which way it goes.
CYCLE = "[[0, 1, 0], [0, 0, 1], [1, 0, 0]]"
FLAT = "0, 0, 1, 1, 0, 0, 0, 1, 0"


@pytest.mark.parametrize(
    "text",
    [
        f"P = np.array({CYCLE}).T",
        f"P = np.array({CYCLE})\nP = P.transpose()",
        f"P = np.transpose({CYCLE})",
        f"pd.DataFrame({CYCLE}).T",
        "P = [0 1 0; 0 0 1; 1 0 0]';",
        f"P = np.array([{FLAT}]).reshape((3, 3)).astype(float)",
        f"n = 3\nv = np.array([{FLAT}])\nP = v.reshape(n, -1)",
        f"v <- c({FLAT})\nacross <- TRUE\nP <- matrix(v, nrow = 3, byrow = across)",
        f"P <- matrix(c({FLAT}), 3)\nP <- t(P)",
        "a <- c(0, 0, 1)\nb <- c(1, 0, 0)\nd <- c(0, 1, 0)\nP <- rbind(a, b, d)",
        "r1 = [0, 0, 1]\nr2 = [1, 0, 0]\nr3 = [0, 1, 0]\nP = np.array([r1, r2, r3])",
    ],
)
def test_transposes_and_shapes_are_followed(text):
    assert eb.analyze(text).after(1)[2] == 1


@pytest.mark.parametrize(
    "names",
    [
        "rownames(P) <- colnames(P) <- c('a', 'b')",
        "s <- c('a', 'b')\ndimnames(P) <- list(s, s)",
        "rownames(P) = c('a', 'b')\ncolnames(P) = rownames(P)",
        "colnames(P) <- c('a', 'b')",
    ],
)
def test_names_that_are_given_afterwards(names):
    assert eb.analyze(f"P <- rbind(c(.75, .25), c(0, 1))\n{names}").visits["a"] == 4


@pytest.mark.parametrize(
    "script",
    [
        "pi0 = np.array([0.25, 0.75])",
        "x = [1/4 3/4];\nx * P^2",
        "initial = np.array([1, 3]) / 4\nlater = initial @ matrix_power(P, 2)\nprint(later)",
        "v = np.array([.25, .75])\nv = v @ P\nvalues, vectors = np.linalg.eig(P.T)",
        "u <- matrix(c(.25, .75), nrow = 1)\nu %*% P",
    ],
)
def test_an_initial_distribution_is_the_start(script):
    chain = noted(f"P = [[0.7, 0.3], [0.45, 0.55]]\n{script}")
    assert chain.after(1)[0] == R(41, 80)


def test_a_start_by_name():
    chain = "P = {'a': {'a': .5, 'b': .5}, 'b': {'a': 1}}\n"
    assert eb.analyze(chain + "start_p = {'b': 1}").after(1)["a"] == 1
    assert eb.analyze(chain + "current_state = 'b'").after(1)["a"] == 1
    assert eb.analyze(chain + "current_state = 'b'", start="a").after(1)["a"] == R(1, 2)


@pytest.mark.parametrize(
    "script", ["w = [0, 1]", "start = 1", "x0 = [300, 700]", "v = np.ones(2) / 2\nprint(v @ P)"]
)
def test_what_may_be_a_start_leaves_it_in_doubt(script):
    with refused("--set start"):
        noted(f"P = [[0.7, 0.3], [0.45, 0.55]]\n{script}").after(1)


def test_a_vector_on_the_right_puts_the_orientation_in_doubt():
    with refused("orientation", "P @ x0"):
        eb.analyze(f"P = np.array({CYCLE})\nx0 = [1, 0, 0]\nprint(P @ x0)")


@pytest.mark.parametrize(
    "script", ["P = P @ P", "P /= 2", "L = 0.5 * (P + np.eye(len(P)))", "T = expm(P)", "P **= 2"]
)
def test_a_script_that_makes_another_chain(script):
    with refused():
        eb.analyze(f"P = np.array([[0.7, 0.3], [0.45, 0.55]])\n{script}")
