import bz2
import gzip
import io
import lzma
import os
import sys
import tarfile
import zipfile

import pytest
from fuzzing import damaged_bytes, fuzz

import tui_textgen as tt
from tui_textgen.engine.progress import silent
from tui_textgen.engine.text import sources
from tui_textgen.engine.text.sources import SourceReader

FILES = {"./b/2.txt": b"second", "a.txt": b"first", "._a.txt": b"junk"}


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def tarred(members, format_=tarfile.PAX_FORMAT):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w", format=format_) as archive:
        link = tarfile.TarInfo("link.txt")
        link.type, link.linkname = tarfile.SYMTYPE, "a.txt"
        archive.addfile(link)
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def contents(source, stdin=None):
    return [part.data for part in SourceReader(silent, stdin).parts(str(source))]


ARCHIVES = {
    "a.tar": tarred(FILES),
    "gnu.tar": tarred(FILES, tarfile.GNU_FORMAT),
    "a.tar.gz": gzip.compress(tarred(FILES)),
    "a.tgz": gzip.compress(tarred(FILES)),
    "a.tar.bz2": bz2.compress(tarred(FILES)),
    "a.tar.xz": lzma.compress(tarred(FILES)),
    "nest.zip": zipped({"a.txt": b"first", "b.txt.gz": gzip.compress(b"second")}),
    "deep.zip.gz": gzip.compress(
        zipped({"a.zip": zipped({"a": b"first"}), "b.tar": tarred({"b": b"second"})})
    ),
}


@pytest.mark.parametrize("name", ARCHIVES)
def test_an_archive_gives_its_files_in_order(write, name):
    assert contents(write(name, ARCHIVES[name])) == [b"first", b"second"]
    outlet, inlet = os.pipe()
    os.write(inlet, gzip.compress(ARCHIVES[name]))
    os.close(inlet)
    with os.fdopen(outlet, "rb") as pipe:
        assert contents("-", pipe) == [b"first", b"second"]


def test_an_inner_file_is_read_by_its_own_suffix(write):
    path = write("a.tgz", gzip.compress(tarred({"t.csv.gz": gzip.compress(b"id,text\n1,We left early.\n")})))
    assert list(tt.read(path).items()) == [["We", "left", "early"]]


@pytest.mark.parametrize(
    "damage",
    [
        lambda tar: tar[:1536],  # between two files
        lambda tar: tar[:1600],  # in a header
        lambda tar: tar[:1027],  # in a file
        lambda tar: tar[:1536] + b"x" + tar[1537:],
        lambda tar: gzip.compress(tar)[:-8] + bytes(8),
    ],
)
def test_a_damaged_tar_never_passes_for_a_shorter_one(write, damage):
    with pytest.raises(tt.TextgenError, match="damaged"):
        contents(write("a.tar", damage(tarred(FILES))))


def test_nesting_is_bounded(write):
    data = b"text"
    for _ in range(8):
        data = gzip.compress(data)
    assert contents(write("a.gz", data)) == [b"text"]
    with pytest.raises(tt.TextgenError, match="more than 8 times"):
        contents(write("a.gz", gzip.compress(data)))


@pytest.mark.parametrize(
    "pack",
    [
        lambda data: zipped({"a.gz": gzip.compress(data), "b": data}),
        lambda data: gzip.compress(tarred({"a": data, "b.xz": lzma.compress(data)})),
        lambda data: zipped(dict.fromkeys(("a.tgz", "b.tgz"), gzip.compress(tarred({".hidden": data})))),
        lambda data: gzip.compress(tarred({}) + bytes(2 * len(data))),
    ],
)
def test_the_limit_holds_in_every_layer(write, monkeypatch, pack):
    monkeypatch.setattr(sources, "MAX_BYTES", 1_000_000)
    assert sum(map(len, contents(write("small", pack(b"a" * 400_000))))) in (0, 800_000)
    with pytest.raises(tt.TextgenError, match="past the limit"):
        contents(write("large", pack(b"a" * 600_000)))


def test_closed_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", None)
    for read in (contents, tt.load_vectors, tt.load_model):
        with pytest.raises(tt.TextgenError, match="Standard input is closed"):
            read("-")


@pytest.mark.parametrize("name", ["nest.zip", "a.tar"])
def test_damaged_archives(write, name):
    fuzz(write(name, ARCHIVES[name][:5120]), damaged_bytes, contents)
