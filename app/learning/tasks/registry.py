"""The tasks by the name that requests and stored models use."""

from svmd.app.learning.options import Options
from svmd.app.learning.tasks.anomaly import Anomaly
from svmd.app.learning.tasks.classification import Classification
from svmd.app.learning.tasks.interface import AnyTask
from svmd.app.learning.tasks.regression import Regression

TASKS: dict[str, AnyTask] = {
    Classification.name: Classification(),
    Regression.name: Regression(),
    Anomaly.name: Anomaly(),
}


def unused_options(options: Options) -> dict[str, str]:
    """The fields that have no effect on this request, each with the reason. The algorithm comes first."""
    task = TASKS[options["task"]]
    if (learner := task.learners.get(options["algorithm"])) is None:
        return {"algorithm": f"{options['algorithm']} only classifies, and the task is {task.name}"}
    takers: dict[str, list[str]] = {}
    for other in TASKS.values():
        for name in _options_of(other):
            takers.setdefault(name, []).append(other.name)
    unused = {}
    for name, tasks in takers.items():
        if task.name not in tasks:
            unused[name] = f"it is for task={' or '.join(tasks)}, and the task is {task.name}"
        elif name not in (*task.options, *learner.options):
            unused[name] = f"the {learner.name} algorithm does not use it"
    if "target" in unused:
        unused["target"] = f"task={task.name} learns from every column that is not listed under ignore"
    return unused | learner.unused_options(options)


def _options_of(task: AnyTask) -> list[str]:
    learners = (name for learner in task.learners.values() for name in learner.options)
    return list(dict.fromkeys([*task.options, *learners]))
