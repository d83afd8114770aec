import gzip
import zipfile

import pytest

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.text.captions import folder_names, read_captions
from tui_textgen.engine.text.pairs import read_pairs

SOURCES = ["Go.", '"Stop," he said.', "It is cold, so cold.", "Thanks for the coffee."]
TARGETS = [
    "Va !",
    "« Arrête », dit-il.",
    "Il fait froid, très froid.",
    "Merci pour le café, c'était déjà l'été.",
]
ROWS = list(zip(SOURCES, TARGETS, strict=True))
CLEAN = "".join(f"{a}\t{b}\n" for a, b in ROWS)


def quoted(cell):
    return '"' + cell.replace('"', '""') + '"'


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p.txt", CLEAN),
        ("p.txt", CLEAN.replace("\n", "\tCC-BY 2.0 (France) Attribution: #1\n")),
        ("p.tsv", "".join(f"{n}\t{a}\t{n + 7}\t{b}\n" for n, (a, b) in enumerate(ROWS))),
        ("p.tsv", "My phrases\t\n\nEnglish\tFrench\n" + CLEAN),
        (
            "p.tsv",
            CLEAN.replace("It is cold, so cold.", '"It is cold,\nso cold."').replace("Va !", '"Va\t!"'),
        ),
        ("p.tsv", "".join(f"{quoted(a)}\t{quoted(b)}\r\n" for a, b in ROWS)),
        (
            "p.tsv",
            "ID\tTopic\tEnglish\tFrançais\n"
            + "".join(f"msg_{n}\tpets\t{a}\t{b}\n" for n, (a, b) in enumerate(ROWS)),
        ),
        ("p.csv", "source,target\n" + "".join(f"{quoted(a)},{quoted(b)}\n" for a, b in ROWS)),
        ("p.txt", CLEAN.replace("\n", " \r\n\r\n").replace("\t", "\t\t").encode("utf-8-sig")),
        ("p.txt", CLEAN.replace("Va !", "Va\u202f!").encode("utf-16")),
        ("p.txt", CLEAN.encode("cp1252")),
        ("p.txt.gz", gzip.compress(CLEAN.encode())),
    ],
)
def test_pairs_as_people_save_them(write, name, content):
    pairs = read_pairs([str(write(name, content))])
    assert (pairs.sources, pairs.targets) == (SOURCES, TARGETS)
    assert all("was read as" in notice for notice in pairs.notices)


def test_an_archive_s_notes_are_not_pairs():
    with zipfile.ZipFile("fra.zip", "w") as archive:
        archive.writestr("_about.txt", "** Info **\nSee\tthe site.\nTerms of use\nDate of this file\n")
        archive.writestr("fra.txt", CLEAN)
    assert read_pairs(["fra.zip"]).sources == SOURCES


def test_a_quotation_over_two_rows_is_two_pairs(write):
    pairs = read_pairs([str(write("p.txt", '"Come in.\tEntrez.\nSit down."\tAsseyez-vous.\n'))])
    assert pairs.targets == ["Entrez.", "Asseyez-vous."]


def test_the_real_archive(data):
    assert len(read_pairs([str(data / "parallel/fra-eng.zip")])) == 142_787


def test_two_files_stay_aligned_past_blank_lines_and_odd_separators(write):
    write("a", "one\n\ntwo\u2028halves\nthree\n\n\n")
    write("b", "un\nrien\ndeux\x0cmoitiés\ntrois")
    pairs = read_pairs(["a", "b"], "utf-8")
    assert (pairs.sources, pairs.targets) == (["one", "two halves", "three"], ["un", "deux moitiés", "trois"])
    assert pairs.notices == ("Skipped 1 line with only one side, such as “rien”.",)


def test_unequal_files_give_both_counts(write):
    with pytest.raises(TextgenError, match=r"a has 1,200 lines, but b has 3\."):
        read_pairs([write("a", "x\n" * 1200).name, write("b", "y\n" * 3).name])


@pytest.mark.parametrize("content", ["", "Only prose here.\nNo tab.\n", "\t\n"])
def test_no_pairs(write, content):
    with pytest.raises(TextgenError, match="a tab"):
        read_pairs([str(write("p.txt", content))])


CAPTIONS = [("a.jpg", "A dog runs, fast ."), ("a.jpg", "A dog ."), ("b c.png", "Two cats sit on a mat .")]


@pytest.mark.parametrize(
    "content",
    [
        "".join(f"{name}#{n}\t{text}\n" for n, (name, text) in enumerate(CAPTIONS)),
        "image,caption\n" + "".join(f"{name},{quoted(text)}\n" for name, text in CAPTIONS),
        "image,caption\n" + "".join(f"{name},{text}\n" for name, text in CAPTIONS),
        "".join(f"{name}, {quoted(text)}\r\n" for name, text in CAPTIONS),
        "".join(f"{name},{text}\n" for name, text in CAPTIONS),
        "image_name| comment_number| comment\n" + "".join(f"{name}| 0| {text}\n" for name, text in CAPTIONS),
        "caption;file\n" + "".join(f"{text};photos\\{name.upper()}\n" for name, text in CAPTIONS),
        "".join(f"{name[:-4]}\t{text}\n\n" for name, text in CAPTIONS).encode("utf-16"),
    ],
)
def test_captions_as_people_save_them(write, content):
    for name in ("a.jpg", "b c.png", "uncaptioned.jpg"):
        write(f"photos/{name}", b"")
    captions = read_captions("photos", str(write("captions.txt", content)))
    assert [(path.name, text) for path, texts in captions.of.items() for text in texts] == CAPTIONS
    assert not captions.notices


def test_a_caption_never_goes_to_another_folder_s_image(write):
    write("photos/dogs/1.jpg", b"")
    captions = read_captions(
        "photos", str(write("c.tsv", "dogs/1.jpg\tA dog\ncats/1.jpg\tA cat\n../2.jpg\tFar\n"))
    )
    assert list(captions.of.values()) == [["A dog"]]
    assert captions.notices == ("Skipped 2 captions with no image: cats/1.jpg, ../2.jpg.",)


def test_subfolders_name_their_images(write):
    for name in ("dog/1.jpg", "dog/old/2.PNG", "dog/notes.txt", "loose.jpg"):
        write(f"photos/{name}", b"")
    captions = folder_names("photos")
    assert list(captions.of.values()) == [["dog"], ["dog"]] and "loose.jpg" in captions.notices[0]
