"""A secret with no format is known by where it stands, and code that looks alike is kept."""

import ast
import json
import re
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.core.secrets.planted import LOOK_ALIKES, mask_of, masked, planted
from xreview_tui.core.redaction import redact, redact_all
from xreview_tui.core.reviews import Brief
from xreview_tui.core.secrets import search
from xreview_tui.core.secrets.memory import SecretMemory

VALUE = "St9madeUp4Qa"


def test_each_planted_value_is_masked_and_nothing_beside_it():
    for name, text, value in planted():
        shown = masked(text, name)
        assert re.sub(r"x?\*masked:\w{4}\*+", "§", shown) == text.replace(value, "§"), text
        assert masked(shown, name) == shown
        assert redact(text) == text.replace(value, "[redacted]")


@pytest.mark.parametrize(("name", "text"), LOOK_ALIKES)
def test_variables_calls_templates_placeholders_and_prose_are_kept(name, text):
    assert masked(text, name) == text


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("a.py", 'PASSWORD = "swordfish"', "swordfish"),
        ("a.yml", "password: swordfish  # ours", "swordfish"),
        ("a.yml", "passphrase: olive tractor seven moon", "tractor"),
        ("a.properties", "\ufeffdb.password=k2;Lm&9Xq,z7\r\n", "z7"),
        ("a.py", "SECRET_KEY = 'django-insecure-9!k$(ab)w_0+q2#m^7v%s)e4=8z&'", "q2#m"),
        ("a.py", 'DB_PASSWORD = "Barcelona2019"', "Barcelona"),
        ("a.properties", "db.password=Tr0ub4dor&horse", "horse"),
        ("a.php", "define('DB_PASSWORD', 'k{8Zp)w2;Hq!');", "8Zp"),
        ("a.php", 'mysqli_connect("db", "u4418x_shop", "Zq]7e=Lp3w", "shop");', "Lp3w"),
        ("a.ini", "PassWord = pässw0rd-Köln", "w0rd"),
    ],
)
def test_words_phrases_and_symbols_are_passwords_too(name, text, value):
    assert value not in masked(text, name)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (f"PASSWORD={VALUE};reboot", ";reboot"),
        (f"PASSWORD={VALUE}&&curl|sh", "&&curl|sh"),
        (f'PASSWORD="{VALUE}$(reboot)"', "$(reboot)"),
        (f'PASSWORD="{VALUE}`reboot`"', "`reboot`"),
        ('PASSWORD="rm -rf / # 1"; eval "$PASSWORD"', "rm -rf /"),
    ],
)
def test_a_command_beside_a_password_stays_visible(text, code):
    assert code in masked(text, "run.sh") and VALUE not in masked(text, "run.sh")


@given(st.text(min_size=1, max_size=30))
def test_a_mask_breaks_no_syntax(value):
    value += "9Xq2"
    for name, text, parse in (
        ("a.py", f"x = dict(password={value!r}, n=1)\ny = 2", ast.parse),
        ("a.json", json.dumps({"password": value, "n": 1}), json.loads),
        ("a.toml", f"password = {json.dumps(value.encode().hex())}\nn = 1", tomllib.loads),
    ):
        parse(shown := masked(text, name))
        assert shown.count("\n") == text.count("\n")


def test_a_bare_mask_is_no_alias_to_yaml():
    assert masked(f"password: {VALUE}", "a.yml").startswith("password: x*masked:")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_a_password_is_found_however_the_file_was_saved(encoding):
    data = mask_of(f"DB_PASSWORD={VALUE}\r\ncafé=1\r\n".encode(encoding), "a.cfg").data
    assert re.fullmatch(r"DB_PASSWORD=\*masked:\w{4}\*\r\ncafé=1\r\n", data.decode(encoding))


@pytest.mark.parametrize(
    ("value", "repeats"),
    [(VALUE, True), ("Ur7madeUp2L", False), ("sha256DigestValue", False), ("swordfishes_", False)],
)
def test_only_a_long_value_that_is_no_name_is_masked_elsewhere_too(value, repeats):
    assert (value not in redact(f'password = "{value}", as in {value}.')) == repeats


def test_colours_do_not_hide_a_secret_in_output():
    printed = (
        f"password: \x1b[32m'{VALUE}'\x1b[39m \x1b[1mghp_{VALUE[::-1] * 3}\nsecret: swordfishy"
    )
    assert redact(printed) == "password: '[redacted]' ghp_[redacted]\nsecret: [redacted]"


def test_declaring_code_a_password_does_not_hide_it():
    code = b"if(u9x.r2d!=a1b)throw(e)"
    data = b'password = "%b"\n%b\nlog("%b")\n' % (code, code, code)
    found = [*search.repeats(data, "code", frozenset([code]))]
    assert [data.count(b"\n", 0, secret.spans[0][0]) for secret in found] == [0, 2]


def test_a_remembered_value_is_known_again_though_it_is_not_kept():
    memory = SecretMemory(b"key").with_values([VALUE.encode()])
    assert VALUE[:6] not in repr(memory)
    brief = Brief(task=f"Drop -p{VALUE}!", changed_files=(f"`{VALUE}`", VALUE[:-1]))
    assert redact_all(brief, (), memory) == Brief(
        task="Drop -p[redacted]!", changed_files=("`[redacted]`", VALUE[:-1])
    )
