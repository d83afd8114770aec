from pathlib import Path

import numpy as np
import pytest
from documents import column, docx, epub, line, paragraph, pdf, run
from fuzzing import damaged_bytes, damaged_npz, damaged_zip, fuzz

import tui_textgen as tt
from tui_textgen.engine.settings import ReadOptions
from tui_textgen.engine.text.captions import read_captions
from tui_textgen.engine.text.corpus import corpus_of_lines
from tui_textgen.engine.text.pairs import read_pairs
from tui_textgen.engine.vectors.visual import VisualProjection

TEXT = 'I have a pen. I have a dog. "Buy a pen," I say. A dog (has) a pen.'
INPUTS = Path(__file__).parents[1] / "inputs" / "documents"
DOCUMENTS = {
    **{
        name: (INPUTS / name).read_bytes() for name in ("page.html", "notes.md", "entities.vtt", "angles.srt")
    },
    "a.rtf": rb"{\rtf1\ansicpg1252{\fonttbl\f0\fcharset0 A;}\uc1\f0 It\'92s \u233?.\par\intbl 4\cell\row}",
    "a.ass": b"[Events]\nDialogue: 0,0:00:01.00,0:00:02.00,Main,Ann,0,0,0,,{\\i1}I have\\Na pen.\n",
    "a.epub": epub({"a.xhtml": f"<p>{TEXT}</p>", "nav.xhtml": "<table><tr><td>1</td></tr></table>"}),
    "a.docx": docx(paragraph("Pens", "Kapitel"), paragraph(run("No.", "<w:vanish/>") + run(TEXT))),
    "a.pdf": pdf(
        *[line("Pens", 750, size=8) + column(TEXT, "  I buy a hand-", "some pen.") + line(1, 40)] * 2
    ),
}


@pytest.mark.parametrize(
    ("name", "smoothing"), [("m.arpa", "kneser-ney"), ("m.npz", "none"), ("m.npz", "witten-bell")]
)
def test_models(name, smoothing):
    def use(path):
        model = tt.load_model(path)
        tt.generate(model, 3, seed=1, max_tokens=20, top_p=0.9)
        assert all(0 <= each.after <= 1 + 1e-9 for each in tt.next_token(model, top=0).candidates)
        assert tt.score(model, "I have a cat.").perplexity >= 0
        model.corpus is None or list(model.corpus.texts()), model.transitions()

    tt.save_model(tt.NgramModel(tt.parse(TEXT), 2, smoothing=smoothing), name)
    fuzz(Path(name), damaged_npz if name.endswith("npz") else damaged_bytes, use)


@pytest.mark.parametrize("name", ["v.txt", "v.bin", "v.npz"])
def test_vectors(name):
    def use(path):
        vectors = tt.load_vectors(path)
        found = vectors.similar("pen") + (
            vectors.labels(np.ones((49, 4))) if vectors.visual_projection else []
        )
        assert all(abs(each.similarity) < 1.01 for each in found)

    numbers = np.random.default_rng(0).standard_normal((9, 4), np.float32)
    tt.Vectors(
        ["pen", "dog", "é", "7"],
        numbers[:4],
        (1.0,),
        VisualProjection("cnn", numbers[4], numbers[5:], np.ones(4)),
    ).save(name)
    fuzz(Path(name), damaged_npz if name.endswith("npz") else damaged_bytes, use)


@pytest.mark.parametrize(("name", "separator"), [("p.tsv", "\t"), ("p.csv", ",")])
def test_pairs(write, name, separator):
    def use(path):
        pairs = read_pairs([str(path)])
        assert len(corpus_of_lines(pairs.sources, ReadOptions())) == len(
            corpus_of_lines(pairs.targets, ReadOptions())
        )

    fuzz(
        write(name, 'Go.\tVa !\n"Hi"\t*Salut*\n1 [a](b)\tété\n'.replace("\t", separator)), damaged_bytes, use
    )


@pytest.mark.parametrize(
    "content", ["1.jpg#0\tA dog .\n2.jpg#1\tA cat\n", 'image,caption\n1.jpg,"A, b"\n2.jpg,c\n']
)
def test_captions(write, content):
    def use(path):
        captions = read_captions("photos", str(path)).of
        assert all(
            path.is_file() and corpus_of_lines(lines, ReadOptions()) for path, lines in captions.items()
        )

    write("photos/1.jpg", b""), write("photos/2.jpg", b"")
    fuzz(write("c.txt", content), damaged_bytes, use)


@pytest.mark.filterwarnings("ignore:Skipped")
@pytest.mark.parametrize("name", DOCUMENTS)
def test_documents(write, name):
    def use(path):
        assert tt.generate(tt.NgramModel(tt.read(path)), 1, seed=1, max_tokens=20)

    fuzz(write(name, DOCUMENTS[name]), damaged_zip if name.endswith(("epub", "docx")) else damaged_bytes, use)
