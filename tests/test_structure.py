"""What docs/architecture.md promises about the code, beyond import-linter's layers."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path
from typing import get_args

import grimp
from textual.app import App
from textual.scroll_view import ScrollView

import xreview_tui
from tests.rig.paths import CHECKOUT
from xreview_tui.cli.commands import COMMANDS
from xreview_tui.core.turn_kinds import KINDS, TurnKind

SOURCE = Path(xreview_tui.__file__).parent
MODULES = {str(path.relative_to(SOURCE)): path.read_text() for path in SOURCE.rglob("*.py")}


def modules_with(pattern):
    return {name for name, text in MODULES.items() if re.search(pattern, text)}


def private_names(text):
    """Those that a module uses, and does not itself define."""
    nodes = list(ast.walk(ast.parse(text)))
    attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
    own = {node.attr for node in attributes if isinstance(node.ctx, ast.Store)}
    own |= {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    own |= {node.id for node in nodes if isinstance(node, ast.Name)}
    return {node.attr for node in attributes if re.match(r"_(?!exit$)[a-z]", node.attr)} - own


def test_no_import_goes_in_a_circle():
    graph = grimp.build_graph("xreview_tui", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports)


def test_each_command_has_a_module_of_its_name():
    assert {path.stem for path in SOURCE.glob("cli/commands/[a-z]*.py")} == set(COMMANDS)


def asks_which_kind(text):
    """Whether it tests a turn's kind, or the column that stands for it, against a name."""
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Compare):
            tested, names = node.left, node.comparators
        elif isinstance(node, ast.Match):
            tested, names = node.subject, [case.pattern for case in node.cases]
        elif isinstance(node, ast.Subscript) and isinstance(node.value, ast.Dict):
            tested, names = node.slice, [node.value]
        else:
            continue
        tested, names = ast.unparse(tested), " ".join(map(ast.unparse, names))
        is_turns = re.search(r"turn\w*[._]kind$|kind(_of\(.*\))?\.(answer|\w+_as|\w+_by)$", tested)
        if is_turns or (tested.endswith("kind") and re.search(f"'({'|'.join(KINDS)})'", names)):
            return True
    return False


def test_few_files_ask_which_kind_a_turn_is():
    assert asks_which_kind("view.turn_kind in ROUNDS") and asks_which_kind("kind == 'fix'")
    assert asks_which_kind("kind_of(name).answer == 'proof'")
    asking = {name for name, text in MODULES.items() if asks_which_kind(text)}
    assert len(asking | {"core/turn_kinds.py"}) <= 5, asking


def test_one_function_begins_every_turn():
    """A carried PASS is written down as a turn, and begins nothing."""
    assert modules_with(r"(?<!class )\bJob\(") == {"workflow/turns/launch.py"}
    assert modules_with(r"= Turn\(") == {"workflow/turns/launch.py", "workflow/reviews/carry.py"}


def test_each_kind_of_turn_has_a_row():
    assert set(get_args(TurnKind)) == set(KINDS)


def test_sql_is_in_the_query_modules():
    found = modules_with(
        r"\b(SELECT .*FROM|INSERT (OR \w+ )?INTO|UPDATE \w+ SET|DELETE FROM|PRAGMA)"
    )
    assert {name for name in found if not name.startswith("ledger/")} == {"insights/queries.py"}


def test_there_is_one_stylesheet():
    assert modules_with(r"\b(DEFAULT_)?CSS =") == set()
    assert [path.name for path in SOURCE.rglob("*.tcss")] == ["app.tcss"]


async def test_textual_s_private_names_are_fenced_in_and_still_there():
    used = {name: private_names(text) for name, text in MODULES.items() if name.startswith("ui/")}
    fenced = used.pop("ui/textual_internals.py") | {"_handle_exception"}
    assert {name: names for name, names in used.items() if names} == {}
    app = App()
    async with app.run_test():
        gone = [name for name in fenced if not hasattr(app, name) | hasattr(ScrollView(), name)]
    assert gone == [] and len(fenced) > 1


def test_the_fronts_do_not_reach_the_ledger_through_the_context():
    """import-linter keeps them from `ledger/` and `runtime/`, but does not see an attribute."""
    found = modules_with(r"(\.context|ctx)\.(ledger|sandbox)\b")
    assert found and {name for name in found if name.startswith(("cli/", "ui/"))} == set()


def test_the_tests_folders_mirror_the_source():
    tests = CHECKOUT / "tests"
    folders = {path.parent.relative_to(tests) for path in tests.rglob("test_*.py")}
    assert {str(folder) for folder in folders if not (SOURCE / folder).is_dir()} == {"released"}
