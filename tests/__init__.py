import pytest

pytest.register_assert_rewrite("tests.rig.bench")
