import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from facerec.errors import InputError
from facerec.names import clean_name, name_key


@pytest.mark.parametrize(("typed", "stored"), [
    (" Zoe\u0308\t", "Zoë"),
    ("Ada\xa0 Lovelace", "Ada Lovelace"),
    ("\ufeff\u200eAda\u200b", "Ada"),
    ("علی\u200cرضا", "علی\u200cرضا"),
    ("<b>=1+1</b>", "<b>=1+1</b>"),
])  # fmt: skip
def test_clean_name(typed, stored):
    assert clean_name(typed) == stored


@pytest.mark.parametrize("typed", ["", " \u200b ", "Ada\x1b[2J", "Jos\udce9", None, 3])
def test_unusable_names_are_refused_in_printable_words(typed):
    with pytest.raises(InputError) as refusal:
        clean_name(typed)
    assert str(refusal.value).isprintable()


def test_which_spellings_are_one_person():
    for one, other in [("Weiß", "WEISS"), ("O'Neil", "o’neil"), ("Ａｄａ", "ada ")]:
        assert name_key(one) == name_key(other)
    for one, other in [("Rene", "René"), ("Ann Marie", "Annmarie"), ("s1", "s01")]:
        assert name_key(one) != name_key(other)


@given(st.text(st.characters(categories=["L", "Mn"]), min_size=1))
def test_the_key_ignores_unicode_form_and_cleaning(name):
    forms = [unicodedata.normalize("NFD", name), clean_name(name), f" {name} "]
    assert {name_key(form) for form in forms} == {name_key(name)}
