"""The course's notebooks, each run once in a Jupyter kernel, with our own cells after its last."""

from pathlib import Path
from typing import NamedTuple

import jupytext
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell

NOTEBOOKS = Path(__file__).parents[2] / "examples/notebooks"


class Lesson(NamedTuple):
    # What the prose says, in the notebook's variables. Float training differs between processors,
    # so each claim has a margin.
    claims: list[str]
    # Plausible slips: a piece of the solution, what replaces it, and words of the check's answer.
    slips: list[tuple[str, str, str]]


LESSONS = {
    10: Lesson(
        [
            "best_top < 0.8 * hidden.max()",
            "all(abs(scores[:, 0].mean() - in_float) < 0.01 for scores in accuracy.values())",
            "accuracy['minmax'][:, -1].max() < in_float - 0.15",
            "accuracy['mse'][:, -1].max() < in_float - 0.15",
            "accuracy['percentile 99.99'][:, -1].mean() < in_float - 0.015",
            "accuracy['percentile 99.9'][:, -1].mean() > in_float - 0.01",
        ],
        [("values[values != 0]", "values", "zeros"), ("4096 - dropped", "4095 - dropped", "edge")],
    ),
    11: Lesson(
        [
            "ratios['per-channel'].min() > ratios['per-tensor'].min() + 5",
            "all(abs(scores[:, 0].mean() - in_float) < 0.01 for scores in accuracy.values())",
            "accuracy['per-channel'][:, -1].mean() > accuracy['per-tensor'][:, -1].mean() + 0.015",
        ],
        [("np.abs(weights)", "weights", "scale"), ("np.rint", "np.trunc", "filter 0 is")],
    ),
    12: Lesson(
        [
            "all(4 < gain < 10 for gain in (ratios['folded'] - ratios['apart']).mean(axis=0))",
            "abs(accuracy['folded'] - accuracy['apart'])[:, 0].mean() < 0.01",
            "(accuracy['folded'] - accuracy['apart'])[:, -1].mean() > 0.015",
            "spreads[1].mean() > spreads[0].mean()",
        ],
        [(" + norm.epsilon", "", "epsilon"), ("(bias - norm.mean)", "-norm.mean", "bias")],
    ),
    13: Lesson(
        [
            "all(abs(scores[:, 0] - in_float).mean() < 0.01 for scores in accuracy.values())",
            "(accuracy['QAT'] - accuracy['PTQ'])[:, 1].mean() < 0.015",
            "accuracy['PTQ'][:, 2].mean() < in_float.mean() - 0.01",
            "(accuracy['QAT'] - accuracy['PTQ'])[:, 3].min() > 0.1",
        ],
        [(" * (codes == clamped)", "", "gradients differ"), ("np.rint", "np.floor", "outputs")],
    ),
    14: Lesson(
        [
            "found['conv2'].own_snr > 35",
            "found['fc1'].inherited_snr < 15 and found['fc1'].own_snr < 25",
            "all(found[n].own_snr > 35 and found[n].inherited_snr < 15 for n in ('fc2', 'fc3'))",
            "np.all((in_float[:, None] - alone > 0.05) == np.isin(LAYERS, ['conv2', 'fc1']))",
            "all(broken < in_float - 0.1) and all(cured > in_float - 0.01)",
            "raw_report.layers[0].own_snr > 35 and raw_report.layers[1].inherited_snr < 5",
            "'frozen' in raw_report.fell and not standardized_report.fell",
        ],
        [("decibels(local, output)", "decibels(exact, output)", "own ratio")],
    ),
    15: Lesson(
        [
            "errors['nearest'][-1] > 0.99 * errors['nearest'][0]",
            "errors['stochastic'][-1] < 0.15 * min(errors['stochastic'][0], errors['nearest'][0])",
            "abs(accuracy['stochastic'] - accuracy['nearest'])[:, :2].mean() < 0.015",
            "(accuracy['stochastic'] - accuracy['nearest'])[:, -1].mean() > 0.1",
        ],
        [("np.floor", "np.trunc", "nearest"), ("+ fractions", "+ 0.5", "average")],
    ),
    17: Lesson(
        [
            "added[0].max() < 0.05 and np.argmax(added[:, 0] - added[:, 2]) == 2",
            "added[2, 2] < 0.6 * added[2, 0]",
            "abs(costs['float']) < 0.001",
            "costs['frozen'] > 2 * costs['weight-only']",
            "report.loses_most.name == NORM and report.loses_most.own_snr > 35",
            "report.loses_most.widest_channel == OUTLIER != report.loses_most.worst_channel",
            "'channel 5 is an outlier' in str(report)",
            "min(frozen[0], frozen[-1]) > frozen[2] + 0.01",
            "frozen[2] - healthy < 0.25 * (report.scores['frozen'].loss - healthy)",
        ],
        [("7) * factors", "7)", "narrow codes"), ("np.square", "np.abs", "squared error")],
    ),
    20: Lesson(
        [
            "0.75 < paper < score.accuracy and score.mean_iou > 0.7",
            "len(trace.terms) == 16",
            "{tuple(at[2:]) for at in trace.terms['first']['at']} == {(2, 3)}",
        ],
        [("i, j]", "j, i]", "swapped"), ("codes - zero_point", "codes", "zero point")],
    ),
    21: Lesson(
        [
            "accuracy['4 bits'] > in_float - 0.02 and accuracy['4 bits, pruned'] < in_float - 0.2",
            "accuracy['64 labels'] > accuracy['4 bits, pruned'] + 0.1",
            "accuracy['teacher, 64 pictures'] > accuracy['64 labels'] + 0.02",
            "accuracy['teacher, all pictures'] > accuracy['teacher, 64 pictures']",
            "abs(accuracy['teacher, all pictures'] - in_float) < 0.025",
            "not any(codes_of(m)[~masks['fc1.weight']].any() for m in list(models.values())[1:])",
            "len(set(stored.values())) == 1",
            "zipped['teacher, all pictures'] < zipped['4 bits'] / 4",
        ],
        [("np.abs(weights)", "weights", "absolute values"), (">= 2", "> 2", "keeps 1 of")],
    ),
}


class Run(NamedTuple):
    lesson: Lesson
    cells: list  # the notebook's own code cells
    claims: list
    solved: object
    slips: list


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def printed(*cells):
    return "".join(output.get("text", "") for cell in cells for output in cell.outputs)


@pytest.fixture(scope="module", params=LESSONS)
def run(request, tmp_path_factory):
    lesson = LESSONS[request.param]
    (path,) = NOTEBOOKS.glob(f"lesson{request.param}_*.py")
    notebook = jupytext.read(path)
    cells = code_cells(notebook)
    check = cells[-1].source.splitlines()[-1]
    answer = jupytext.read(NOTEBOOKS / f"solutions/lesson{request.param}_solution.py")
    solution = "\n".join(cell.source for cell in code_cells(answer))

    claims = [new_code_cell(f"print(bool({claim}))") for claim in lesson.claims]
    solved = new_code_cell(f"{solution}\n{check}")
    slips = []
    for right, wrong, _ in lesson.slips:
        assert solution.count(right) == 1
        slips.append(new_code_cell(f"{solution.replace(right, wrong)}\n{check}"))
    notebook.cells += [*claims, solved, *slips]

    # In an empty folder, as a student has it.
    folder = tmp_path_factory.mktemp("handout")
    NotebookClient(notebook, timeout=None, resources={"metadata": {"path": folder}}).execute()
    return Run(lesson, cells, claims, solved, slips)


def test_no_notebook_is_left_out():
    assert sorted(path.name[:8] for path in NOTEBOOKS.glob("*.py")) == [
        f"lesson{n}" for n in sorted(LESSONS)
    ]


def test_it_plots_and_gives_no_warning(run):
    assert any("image/png" in out.get("data", {}) for cell in run.cells for out in cell.outputs)
    assert "Warning" not in printed(*run.cells)


def test_the_experiment_shows_what_the_prose_claims(run):
    false = [cell.source for cell in run.claims if printed(cell) != "True\n"]
    assert not false, printed(*run.cells)


def test_the_exercise_is_handed_out_undone(run):
    assert printed(run.cells[-1]).startswith("Not done yet")


def test_the_solution_passes(run):
    assert printed(run.solved).startswith("Right")


def test_a_slip_is_caught_and_explained(run):
    for (_, _, hint), cell in zip(run.lesson.slips, run.slips, strict=True):
        assert printed(cell).startswith("Not right")
        assert hint in printed(cell)
