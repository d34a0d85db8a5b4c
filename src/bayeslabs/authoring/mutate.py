"""The small mistakes that can be made in one statement of a solution."""

import ast
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass

# A check must reject these. The rest may be too small to see, and are only diagnosed.
SERIOUS = {"dropped-term", "sd-for-variance", "wrong-tail", "wrong-axis", "wrong-level"}
SERIOUS |= {"dropped-factor", "no-scatter", "wrong-group", "wrong-scale"}

TAIL = "wrong-tail", "from the other tail"
POINT = "one-value", "from the probability of one value, where the question is about a range"
SQUARE = "sd-for-variance", "by confusing a standard deviation with a variance"
MEDIAN = "mean-or-median", "by confusing the mean with the median"
TOTAL = "sum-or-mean", "by confusing a sum with an average"
BOUNDARY = "boundary", "by counting a limit itself on the wrong side, as in confusing > with ≥"
END = "wrong-end", "by confusing the largest with the smallest"
RENAMED: dict[str, list[tuple[str, str, str]]] = {
    "cdf": [("sf", *TAIL), ("pmf", *POINT)],
    "sf": [("cdf", *TAIL), ("pmf", *POINT)],
    "std": [("var", *SQUARE)],
    "var": [("std", *SQUARE)],
    "mean": [
        ("median", *MEDIAN),
        ("sum", *TOTAL),
        ("std", "wrong-summary", "as an sd, not a mean"),
    ],
    "median": [("mean", *MEDIAN)],
    "sum": [("mean", *TOTAL)],
    "log": [("log10", "wrong-base", "with logs to base 10. `np.log` is the natural log")],
    **{
        f"log{a}": [(a, "wrong-scale", "from a density in the place of its log")]
        for a in ("pdf", "pmf")
    },
    "log10": [("log", "wrong-base", "with natural logs, where the question's are to base 10")],
    "expm1": [("exp", "ratio-not-change", "as a ratio, where the question asks for a change")],
    **{f"{a}max": [(f"{a}min", *END)] for a in ("", "arg", "idx")},
    **{f"{a}min": [(f"{a}max", *END)] for a in ("", "arg", "idx")},
}
UNWRAPPED = {
    "exp": ("wrong-scale", "by leaving a quantity on the log scale"),
    "log": ("wrong-scale", "by leaving out a logarithm"),
    "expit": ("wrong-scale", "by leaving log odds unconverted"),
    "sqrt": ("sd-for-variance", "by leaving out a square root"),
    "logit": ("wrong-scale", "from probabilities in the place of their log odds"),
    "abs": ("lost-sign", "by leaving out an absolute value"),
    "normal": ("no-scatter", "from a mean alone, without the scatter around it"),
}
PROBIT = {"logit": "ndtri", "expit": "ndtr"}
FLIPPED: dict[type, tuple[type[ast.cmpop], type[ast.cmpop]]] = {
    ast.Gt: (ast.Lt, ast.GtE),
    ast.GtE: (ast.LtE, ast.Gt),
    ast.Lt: (ast.Gt, ast.LtE),
    ast.LtE: (ast.GtE, ast.Lt),
}
SETTINGS = {"inplace", "pointwise", "progressbar", "random_seed", "round_to", "keepdims", "drop"}

type Change = tuple[ast.expr, str, str]  # a node's replacement, a code, and how it comes about


@dataclass(frozen=True)
class Mutant:
    statement: ast.stmt
    code: str
    message: str  # continues "is what you would get"
    edit: str


@dataclass(frozen=True)
class Context:
    """What the statement's names and strings stand for."""

    rivals: Mapping[str, tuple[str, Sequence[str]]]  # for a string: a code, and what it might be
    subject: Callable[[ast.expr], str]  # a name or number that a student would know a term by
    others: Callable[[ast.expr], Sequence[str]]  # what a variable or attribute might be taken for


def mutants(statement: ast.stmt, context: Context) -> Iterator[Mutant]:
    nodes = list(ast.walk(statement))
    if any(isinstance(node, ast.While) for node in nodes):  # it might never end
        return
    for place, node in enumerate(nodes):
        if isinstance(node, ast.expr) and not isinstance(getattr(node, "ctx", 0), ast.Store):
            for new, code, message in _changes(node, context):
                edit = f"`{ast.unparse(new)}` for `{ast.unparse(node)}`"
                yield Mutant(_replaced(statement, place, new), code, message, edit)


def _replaced(statement: ast.stmt, place: int, new: ast.expr) -> ast.stmt:
    copy = deepcopy(statement)
    old = list(ast.walk(copy))[place]

    class Replace(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST:
            return deepcopy(new) if node is old else self.generic_visit(node)

    Replace().visit(copy)
    return ast.fix_missing_locations(copy)


def _changes(node: ast.expr, context: Context) -> Iterator[Change]:
    match node:
        case ast.BinOp():
            yield from _arithmetic(node, context)
        case ast.Call():
            yield from _call(node)
        case ast.UnaryOp(ast.USub(), operand) if not isinstance(operand, ast.Constant):
            yield operand, "wrong-sign", "by losing a minus sign"
        case ast.Compare(left, [op], rest) if type(op) in FLIPPED:
            opposite, nearly = FLIPPED[type(op)]
            yield ast.Compare(left, [opposite()], rest), "wrong-tail", "with a comparison reversed"
            yield ast.Compare(left, [nearly()], rest), *BOUNDARY
            size = ast.Call(ast.Name("abs", ast.Load()), [left], [])
            yield ast.Compare(size, [op], rest), "both-tails", "by counting both directions"
        case ast.Subscript(value, ast.Compare()):
            yield value, "wrong-rows", "from all the rows, where the question is about some"
        case ast.Subscript(value, ast.Constant(0 | 1 as index)):
            other = ast.Subscript(value, ast.Constant(1 - index), ast.Load())
            yield other, "wrong-element", "by taking the wrong one of two results"
        case ast.List([ast.Constant(float(low)), ast.Constant(float(high))]) if (
            low < high and abs(low + high - 1) < 1e-9
        ):
            for tail in (2 * low, low / 2) if low < 0.25 else (low / 2,):
                limits = ast.List([ast.Constant(tail), ast.Constant(1 - tail)], ast.Load())
                yield limits, *_level(1 - 2 * tail, high - low)
        case ast.Name():
            for name in context.others(node):
                yield (
                    ast.Name(name, ast.Load()),
                    "wrong-variable",
                    f"by using `{name}` where it does not belong",
                )
        case ast.Attribute(value):
            for name in context.others(node):
                said = f"from the attribute `{name}`"
                yield ast.Attribute(value, name, ast.Load()), "wrong-variable", said
        case ast.Constant(str(text)) if text in context.rivals:
            code, others = context.rivals[text]
            for rival in others:
                yield ast.Constant(rival), code, f"with `{rival}` in the place of `{text}`"


def _arithmetic(node: ast.BinOp, context: Context) -> Iterator[Change]:
    left, right = node.left, node.right

    def of(operand: ast.expr, word: str) -> str:
        subject = context.subject(operand)
        part = "something made from " * isinstance(operand, ast.Call | ast.BinOp)
        return f" {word} {part}{subject}" if subject else ""

    def term(operand: ast.expr) -> str:
        subject = context.subject(operand)
        return f"the {'term with ' * subject.startswith('`')}{subject}" if subject else "one term"

    def negligible(operand: ast.expr) -> bool:
        value = getattr(operand, "value", None)
        return isinstance(value, float) and abs(value) < 1e-3

    if any(isinstance(one, ast.Constant) and isinstance(one.value, str) for one in (left, right)):
        return
    if isinstance(node.op, ast.Add | ast.Sub):
        adds = isinstance(node.op, ast.Add)
        if not negligible(right):
            yield left, "dropped-term", f"by leaving out {term(right)}"
        rest = right if adds else ast.UnaryOp(ast.USub(), right)
        if not negligible(left):
            yield rest, "dropped-term", f"by leaving out {term(left)}"
        other = ast.BinOp(left, ast.Sub() if adds else ast.Add(), right)
        yield other, "wrong-sign", f"with the wrong sign on {term(right)}"
    elif isinstance(node.op, ast.Mult):
        for kept, lost in ((left, right), (right, left)):
            yield kept, "dropped-factor", f"by losing a factor{of(lost, 'of')}"
    elif isinstance(node.op, ast.Div):
        yield left, "dropped-factor", f"without dividing{of(right, 'by') or ' at one step'}"
        yield ast.BinOp(right, ast.Div(), left), "inverted-ratio", "with a ratio upside down"
        said = f"by multiplying{of(right, 'by')} where you should divide"
        yield ast.BinOp(left, ast.Mult(), right), "inverted-ratio", said
    elif isinstance(node.op, ast.BitAnd):
        said = "by accepting either of two conditions, where both must hold"
        yield ast.BinOp(left, ast.BitOr(), right), "or-for-and", said
        for kept, lost in ((left, right), (right, left)):
            yield kept, "dropped-condition", f"by leaving out a condition{of(lost, 'on')}"
    elif isinstance(node.op, ast.Pow) and ast.unparse(right) == "2":
        yield left, "sd-for-variance", f"by leaving out the square{of(left, 'of')}"


def _call(node: ast.Call) -> Iterator[Change]:
    name = ast.unparse(node.func).rpartition(".")[2]
    owner = node.func.value if isinstance(node.func, ast.Attribute) else None
    for other, code, message in RENAMED.get(name, []) if owner else []:
        assert owner
        renamed = ast.Attribute(owner, other, ast.Load())
        yield ast.Call(renamed, node.args, node.keywords), code, message
    if name in UNWRAPPED and node.args and not (name == "normal" and len(node.args) < 2):
        yield node.args[0], *UNWRAPPED[name]
    if name == "exp" and node.args:
        linear = ast.BinOp(ast.Constant(1), ast.Add(), node.args[0])
        yield linear, "not-exponentiated", "by adding 1 where you should exponentiate"
    if name == "expit" and node.args:
        odds = ast.BinOp(node, ast.Div(), ast.BinOp(ast.Constant(1), ast.Sub(), node))
        yield odds, "odds-not-probability", "as odds, where the question asks for a probability"
    if name in PROBIT and node.args:
        probit = ast.parse(f"__import__('scipy.special').special.{PROBIT[name]}", mode="eval").body
        yield ast.Call(probit, node.args, []), "wrong-link", "with a probit link for the logit"
    if name in ("mean", "sum", "min", "max") and any(one.arg == "axis" for one in node.keywords):
        keywords = [one for one in node.keywords if one.arg != "axis"]
        said = f"by taking the {name} of a whole array, and not along one axis"
        yield ast.Call(node.func, node.args, keywords), "no-axis", said
    if name == "normal" and len(node.args) > 1:
        for power in (2, 0.5):
            spread = ast.BinOp(node.args[1], ast.Pow(), ast.Constant(power))
            arguments = [node.args[0], spread, *node.args[2:]]
            yield ast.Call(node.func, arguments, node.keywords), *SQUARE
    if name == "query" and owner:
        yield owner, "wrong-rows", "from all the rows, where the question is about some"
        text = str(getattr(node.args[0], "value", "")) if node.args else ""
        for sign in re.finditer("[<>]=?", text):
            nearly = sign[0][0] + "=" * (len(sign[0]) == 1)
            condition = ast.Constant(text[: sign.start()] + nearly + text[sign.end() :])
            yield ast.Call(node.func, [condition], node.keywords), *BOUNDARY
    level = getattr(node.args[-1], "value", None) if node.args else None
    if name in ("quantile", "ppf") and isinstance(level, float) and level != 0.5:
        tail, end = min(level, 1 - level), level > 0.5
        for rival in (1 - level, abs(end - tail / 2), abs(end - 2 * tail)):
            changed = ast.Call(node.func, [*node.args[:-1], ast.Constant(rival)], node.keywords)
            yield changed, "near-level", f"from the {100 * rival:.3g}% quantile"
    for keyword in node.keywords:
        for value, code, message in _settings(keyword):
            setting = ast.keyword(keyword.arg, ast.Constant(value))
            keywords = [setting if one is keyword else one for one in node.keywords]
            yield ast.Call(node.func, node.args, keywords), code, message


def _level(level: float, asked: float) -> tuple[str, str]:
    code = "wrong-level" if abs(level - asked) > 0.04 else "near-level"
    return code, f"from a {100 * level:.3g}% interval"


def _settings(keyword: ast.keyword) -> Iterator[tuple[float, str, str]]:
    name, value = keyword.arg or "", getattr(keyword.value, "value", None)
    if not isinstance(keyword.value, ast.Constant) or name in SETTINGS:
        return
    if name == "axis" and value in (0, 1):
        yield 1 - value, "wrong-axis", "by summarising along the wrong axis"
    elif name.endswith("prob") and isinstance(value, float):
        for level in sorted({0.8, 0.89, 0.95} - {value}):
            yield level, *_level(level, value)
    elif value in (0, 1):
        other = not value if isinstance(value, bool) else 1 - value
        yield other, "wrong-setting", f"with `{name}={other}`"
