"""What every report ends with: the notes on its input, its methods, and how to run it again."""

from collections.abc import Iterator

from reliability.core.options import names_of
from reliability.evaluation.report.common import confidence
from reliability.ingest.options import ReadOptions
from reliability.pipeline.findings import Findings
from reliability.pipeline.rerun import command_line, given_files
from reliability.pipeline.saved_design import NO_DESIGN
from reliability.render.document import Block, Bullets, Code, Facts, Paragraph, Section

_TABLES = {"contingency table": "contingency", "counts": "counts"}


def closing(result: Findings, methods: str) -> list[Section]:
    software = f" Computed with rater-reliability {result.protocol['version']}."
    return [
        Section(
            "Notes on the input", [Bullets(result.remarks)] if result.remarks else [], "report"
        ),
        Section("Methods", [Paragraph(methods + software)], "report"),
        Section("To run this again", [*_rerun(result)], "report"),
    ]


def interval_method(result: Findings) -> str:
    record, settings = result.protocol, result.protocol["settings"]
    units = f"{record['clusters']:,} clusters" if record["clusters"] else "items"
    if settings["interval"] == "bootstrap":
        return (
            f"Intervals ({confidence(result)}) are percentiles of {settings['draws']:,} bootstrap "
            f"draws over {units}, with seed {settings['seed']}."
        )
    text = (
        f"Intervals ({confidence(result)}) use Student's t and a jackknife over {units}: on the "
        f"Fisher-z scale{'' if record['clusters'] else ' (the arcsine scale at high agreement)'}, "
        "with two pseudo-items added, for coefficients, and by Wilson's method on the effective "
        "sample size for rates."
    )
    if record["clusters"]:
        text += " Very unequal clusters count as Kish's effective number."
    if settings["interval"] == "f" and any(f.statistic == "icc" for f in result.figure_table.ready):
        text += (
            " The F interval needs independent items, so it was not used."
            if record["clusters"]
            else " The ICC has the F interval instead, which assumes normal scores."
        )
    return text


def _rerun(result: Findings) -> Iterator[Block]:
    record = result.protocol
    settings, inputs = dict(record["settings"]), record["inputs"]
    files = given_files(inputs)
    if result.command == "reproduce":
        reading = names_of(ReadOptions) if files else ()
        settings = {name: value for name, value in settings.items() if name in reading}
    elif inputs and inputs[0]["layout"] in _TABLES:
        settings["table"] = _TABLES[inputs[0]["layout"]]
    if "design" in settings and any(source.get("filled_in") == "labels" for source in inputs):
        settings["design"] = settings["design"] or (
            None if result.command == "sample" else NO_DESIGN
        )
    if "files" in settings:
        files = settings.pop("files")
    from_files = inputs and all(source["path"] for source in inputs)
    if from_files or result.command == "reproduce" or (result.command == "plan" and not inputs):
        yield Code(command_line(result.command, files, settings))
    else:
        given = "; ".join(
            f"{name}={value!r}" for name, value in settings.items() if value is not None
        )
        yield Paragraph(f"The labels were passed in Python, with these settings: {given}.")
    checksums = {
        source["path"] or source["name"]: source["sha256"] for source in inputs if source["sha256"]
    }
    yield Facts(
        [
            ("Version", f"rater-reliability {record['version']}"),
            *(("Input", f"{name}, SHA-256 {digest}") for name, digest in checksums.items()),
        ]
    )
