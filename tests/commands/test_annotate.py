from pathlib import Path

import numpy as np
import pytest

from facerec.imaging.draw import Label, annotate, font_file


def drawn(text, box=(40, 40, 100, 100), shape=(200, 200)):
    return np.asarray(annotate(np.zeros(shape, np.uint8), [Label(box, text, True)]))


def test_accents_and_alphabets_are_drawn_as_themselves():
    names = ["Zoe", "Zoë", "Zoé", "Zoę", "Zoж", "Zoλ"]
    assert len({drawn(name).tobytes() for name in names}) == len(names)


def test_a_script_that_the_usual_font_lacks_takes_an_installed_one(monkeypatch):
    usual = Path(font_file("Zoë"))
    installed = [str(usual.with_name(name)) for name in ("DejaVuSerif.ttf", "STIXGeneral.ttf")]
    monkeypatch.setattr("matplotlib.font_manager.findSystemFonts", lambda: installed)
    assert font_file("\N{MATHEMATICAL FRAKTUR CAPITAL A}") == installed[1]


@pytest.mark.parametrize("box", [(0, 0, 92, 112), (70, 90, 40, 40), (-10, -10, 30, 30)])
def test_a_caption_stays_inside_the_picture(box):
    assert (drawn("Ada", box, (112, 92)).min(axis=2) > 200).sum() > 10
