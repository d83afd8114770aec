"""Mirostat's memory stays with its own sentence in the translator, as others in the batch end."""

import tui_textgen as tt


def test_a_translation_does_not_depend_on_those_beside_it(translator):
    model, sources = tt.load_translator(translator), ["The red cat sees a dog."] * 40
    options = {"temperature": 4, "seed": 1, "mirostat": 2, "dry": 1}
    together = tt.translate(model, sources, **options)
    assert len({len(text.split()) for text in together}) > 1
    for count in (1, 3, 17):
        assert tt.translate(model, sources[:count], **options) == together[:count]
    assert together != tt.translate(model, sources, **options | {"mirostat": 0})
