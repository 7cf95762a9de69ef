"""`xreview task` acts only on the task that it was told to."""


def two_tasks(project):
    """Task 1 is on `other`. Task 2 is on `main`, and is the present one."""
    project.git("switch", "-qc", "other")
    project.commit()
    project.json("override", "--reason", "x", person=True)
    project.git("switch", "-q", "main")
    project.write("notes.txt", "Other work.\n")
    project.json("override", "--reason", "x", person=True)
    return open_tasks(project)


def open_tasks(project):
    return {task["id"]: task["branch"] for task in project.json("task", "list")}


def test_a_decision_refuses_to_act_on_another_task_than_the_one_named(project):
    assert two_tasks(project) == {1: "other", 2: "main"}
    for line, fix in {
        "abandon 1": "`xreview task abandon --branch other --reason TEXT`",
        "abandon 2 --branch other": "`xreview task abandon --branch main --reason TEXT`",
        "abandon 7": "`xreview task list`",
        "grant-round --branch other": "`git switch other`",
        "grant-round 1": "`git switch other`",
        "drop-checks 1": "`git switch other`",
        "drop-checks --branch gone": "`xreview task list`",
    }.items():
        error = project.json("task", *line.split(), "--reason", "x", person=True, code=2)["error"]
        assert error["code"] == "bad_arguments" and fix in error["hint"], line
    assert open_tasks(project) == {1: "other", 2: "main"}
    project.json("task", "abandon", 1, "--branch", "other", "--reason", "x", person=True)
    project.json("task", "abandon", 2, "--reason", "x", person=True)
    assert open_tasks(project) == {}


def test_a_report_is_not_another_branchs(project):
    project.json("override", "--reason", "x", person=True)
    project.json("complete")
    assert project.refused("task", "report", "--branch", "other") == "bad_arguments"
    assert project.json("task", "report", "--branch", "main") == project.json("task", "report")
