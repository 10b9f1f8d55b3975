"""Breaks each rule behind a verdict, flag or pick, and reports the breaks that no test notices.

    python benchmarks/mutation.py [MODULE.py ...]

The tests are collected once. Each mutant then replaces its module in memory, so no file changes.
Exits with 1 if a mutant survives that is not in EQUIVALENT.
"""

import ast
import sys
from collections import Counter
from importlib import import_module
from inspect import isclass, isfunction
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
ANALYSES, SUITE = ROOT / "reliability/commands", ROOT / "tests/commands"
OURS = ("reliability", "tests")
# Each module under reliability/commands, and its tests under tests/commands.
TESTS = {
    **dict.fromkeys(["study/gates.py", "study/pick.py", "study/decide.py"], "study/test_*rules.py"),
    **dict.fromkeys(
        [
            "study/standing.py",
            "study/suspects.py",
            "study/base_rates.py",
            "study/reference_checks.py",
        ],
        "study/test_field_rules.py",
    ),
    "study/group_order.py": "study/test_[fg]*.py",
    **dict.fromkeys(
        ["drift/verdicts.py", "drift/change.py", "drift/basis.py"], "drift/test_rules.py"
    ),
    **dict.fromkeys(["audit/flags.py", "audit/verdicts.py"], "audit/test_rules.py"),
    **dict.fromkeys(["compare/advice.py", "compare/differences.py"], "compare/test_rules.py"),
}
WORDING = {
    "evidence",
    "state",
    "what",
    "why",
    "text",
    "claim",
    "tried",
    "form",
    "more",
    "ties",
}  # variables that hold only a message's words
# Mutants that change no result, by function and change, with the reason.
EQUIVALENT = {
    ("to_settle", "drop resampled is None"): "an inconclusive test has a gap",
    ("weak_floor", "d in evaluation.definitions -> True"): "an absent floor is NaN, or gold's",
    ("_against_floor", "definition not in evaluation.definitions -> False"): "it is NaN anyway",
    ("choose", "drop j != best"): "the best judge is not worse than itself",
    ("under_each_floor", "drop self.evaluation.definition"): "with no floors, any name finds none",
    ("unanswered", "drop due"): "`share` looks only at the rows that are due",
    ("flags", "drop q <= fdr"): "a p within the Benjamini-Hochberg cutoff implies it",
    ("decide", "doubts -> True"): "it only saves time",
    ("decide", "labels.rater in involved -> True"): "it only saves memory",
    ("_doubtful_colleagues", "drop weight.data > 0"): "a colleague on an item has some weight",
}

PAIRS = [(ast.Lt, ast.Gt), (ast.LtE, ast.GtE), (ast.Eq, ast.NotEq), (ast.Is, ast.IsNot)]
PAIRS += [(ast.In, ast.NotIn), (ast.And, ast.Or), (ast.BitAnd, ast.BitOr)]
PAIRS += [("min", "max"), ("minimum", "maximum"), ("any", "all"), ("logical_and", "logical_or")]
OPPOSITE = dict(PAIRS) | {second: first for first, second in PAIRS}


def files(name):
    return list(SUITE.glob(TESTS[name]))


def edited(node, **fields):
    return type(node)(**dict(ast.iter_fields(node)) | fields)


def replacements(node, field, constant):
    """What may stand in for a node, which is held in its parent's `field`."""
    if field in ("test", "ifs"):
        yield from (ast.Constant(True), ast.Constant(False))
        if not isinstance(node, ast.Compare | ast.UnaryOp):
            yield ast.UnaryOp(ast.Not(), node)
    match node:
        case ast.UnaryOp(ast.Not() | ast.Invert(), operand):
            yield operand
        case ast.BoolOp(op, values):
            yield edited(node, op=OPPOSITE[type(op)]())
            for i in range(len(values)):
                yield edited(node, values=values[:i] + values[i + 1 :])
        case ast.BinOp(left, ast.BitAnd() | ast.BitOr() as op, right):
            if not isinstance(right, ast.Dict):
                yield from (edited(node, op=OPPOSITE[type(op)]()), left, right)
        case ast.Compare(ops=ops):
            yield edited(node, ops=[OPPOSITE[type(op)]() for op in ops])
        case ast.Name(name) if name in OPPOSITE:
            yield edited(node, id=OPPOSITE[name])
        case ast.Attribute(attr=name) if name in OPPOSITE:
            yield edited(node, attr=OPPOSITE[name])
        case ast.Call(ast.Name("adjust_p_values"), [raw, *_]):
            yield ast.parse(f"np.nan_to_num({ast.unparse(raw)}, nan=1.0)", mode="eval").body
        case ast.Constant(value) if constant and type(value) in (int, float):
            if abs(value) < 1e-6:
                moved = 0.0, 0.01
            else:
                moved = value / 2, min(2 * value, (1 + value) / 2) if value < 1 else 2 * value
            yield from (ast.Constant(type(value)(round(new, 6))) for new in moved if new != value)


def sites(parent, function=None):
    """Each node that may be mutated, as (function, parent, field, node)."""
    for field, held in ast.iter_fields(parent):
        for node in held if isinstance(held, list) else [held]:
            if not isinstance(node, ast.AST) or field in ("annotation", "returns"):
                continue
            is_function = isinstance(node, ast.FunctionDef)
            names = {node.name} if is_function else set()
            if isinstance(node, ast.Assign):
                names = {target.id for target in node.targets if isinstance(target, ast.Name)}
            if names & WORDING or isinstance(node, ast.JoinedStr | ast.Assert):
                continue
            yield function, parent, field, node
            inside = node.name if is_function else function
            yield from sites(node, inside)


def mutants(name):
    """Each mutant of a module, as (line, function, change, code)."""
    path = ANALYSES / name
    tree = ast.parse(path.read_text("utf-8"))
    for function, parent, field, node in list(sites(tree)):
        held = getattr(parent, field)
        for new in replacements(node, field, constant=function is None):
            many = isinstance(held, list)
            setattr(parent, field, [new if n is node else n for n in held] if many else new)
            code = compile(ast.unparse(tree), path, "exec")
            setattr(parent, field, held)
            yield node.lineno, function or "module", described(node, new), code


def described(old, new):
    parts = [part for part in ast.iter_child_nodes(old) if isinstance(part, ast.expr)]
    gone = [part for part in parts if part not in ast.walk(new)]
    if isinstance(old, ast.BoolOp | ast.BinOp) and len(gone) == 1:
        return f"drop {ast.unparse(gone[0])}"
    return f"{ast.unparse(old)} -> {ast.unparse(new)}"


def install(module, code):
    """Runs code as a module, so that whoever holds its functions and classes gets the new ones."""
    before, names = dict(vars(module)), vars(module)
    exec(code, names)
    for key, old in before.items():
        if isfunction(old):
            old.__code__, names[key] = names[key].__code__, old
    classes = {id(old): names[key] for key, old in before.items() if isclass(old)}
    for space in [vars(m) for key, m in sys.modules.items() if key.startswith(OURS)]:
        space.update({key: classes[id(old)] for key, old in space.items() if id(old) in classes})


class Runner:
    """A pytest plugin that takes over the loop through the tests."""

    def __init__(self, names):
        self.names, self.failed, self.survivors = names, False, 0

    def pytest_runtest_logreport(self, report):
        self.failed |= report.failed

    def pytest_report_teststatus(self):
        return "", "", ""

    def first_failure(self, tests):
        """The test that fails moves to the front, since it often kills the next mutant too."""
        for test in tests:
            self.failed = False
            test.ihook.pytest_runtest_protocol(item=test, nextitem=None)
            if self.failed:
                tests.insert(0, tests.pop(tests.index(test)))
                return test
        return None

    def pytest_runtestloop(self, session):
        if session.testsfailed:
            pytest.exit("the tests cannot be collected", 2)
        for name in self.names:
            self.mutate(name, [test for test in session.items if test.path in files(name)])
        pytest.exit(f"{self.survivors} survived", int(self.survivors > 0))

    def mutate(self, name, tests):
        dotted = "reliability.commands." + name.removesuffix(".py").replace("/", ".")
        module, counts = import_module(dotted), Counter(killed=0, equivalent=0, survived=0)
        for line, function, change, code in mutants(name):
            install(module, code)
            if self.first_failure(tests):
                counts["killed"] += 1
            elif (function, change) in EQUIVALENT:
                counts["equivalent"] += 1
            else:
                counts["survived"] += 1
                print(f"reliability/commands/{name}:{line} in {function}: {change}", flush=True)
        install(module, compile((ANALYSES / name).read_text("utf-8"), ANALYSES / name, "exec"))
        if failure := self.first_failure(tests):
            pytest.exit(f"{failure.nodeid} fails with no mutation, so its kills prove nothing", 2)
        self.survivors += counts["survived"]
        tally = ", ".join(f"{n} {outcome}" for outcome, n in counts.items())
        print(f"{name}: {counts.total()} mutants, {tally}", flush=True)


def main(paths):
    known = {ANALYSES / name: name for name in TESTS}
    if unknown := [path for path in paths if Path(path).resolve() not in known]:
        sys.exit(f"{unknown[0]} is not among the modules in TESTS.")
    names = [known[Path(path).resolve()] for path in paths] or list(TESTS)
    sys.dont_write_bytecode = True
    quiet = ["-qq", "--tb=no", "--no-summary", "--assert=plain", "-p", "no:cacheprovider"]
    return pytest.main(
        quiet + sorted({str(path) for name in names for path in files(name)}), [Runner(names)]
    )


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
