from collections import Counter

import pytest

import tui_textgen as tt

PETS = "Owls hunt mice. Owls hunt at night. Bats hunt moths at night. Mice hunt at dawn. Bats hunt owls."


@pytest.fixture(scope="module")
def lighthouse():
    return tt.NgramModel(tt.read("lighthouse"))


def test_novel_gives_only_the_crossovers_also_from_a_saved_model():
    model = tt.NgramModel(tt.parse("We feed the ducks. They feed the geese."))
    tt.save_model(model, "a.npz")
    for each in (model, tt.load_model("a.npz")):
        assert set(tt.generate_texts(each, 50, novel=True)) == {"We feed the geese.", "They feed the ducks."}


def test_overlap_is_on_tokens(lighthouse):
    text = "|".join(f" {' '.join(item)} " for item in lighthouse.corpus.items())
    for sentence in tt.generate(lighthouse, 30, max_overlap=5, seed=1):
        runs = (sentence.tokens[start : start + 6] for start in range(len(sentence.tokens) - 5))
        assert not any(f" {' '.join(run)} " in text for run in runs)


def test_lengths_give_whole_sentences(lighthouse):
    sampled = tt.generate(lighthouse, 200, min_tokens=10, max_chars=60, novel=True, seed=1)
    assert all(len(s.tokens) >= 10 and len(s.text) <= 60 and s.novel and not s.truncated for s in sampled)
    assert tt.generate(lighthouse, 3, min_tokens=10, max_chars=60, novel=True, seed=1) == sampled[:3]


@pytest.mark.parametrize("sampling", [{}, {"temperature": 2, "top_k": 3}])
@pytest.mark.parametrize(
    ("wanted", "fits"),
    [
        ({"contains": "moths"}, lambda text: "moths" in text),
        ({"contains": "hunt at"}, lambda text: "hunt at" in text),
        ({"ends_with": "owls."}, lambda text: text.endswith("owls.")),
        (
            {"contains": "Bats", "ends_with": "at night"},
            lambda text: "Bats" in text and text.endswith("at night."),
        ),
    ],
)
def test_conditioning_gives_what_blind_retries_would(wanted, fits, sampling):
    model = tt.NgramModel(tt.parse(PETS))
    blind = Counter(filter(fits, tt.generate_texts(model, 200_000, seed=1, **sampling)))
    guided = Counter(tt.generate_texts(model, 20_000, seed=2, **wanted, **sampling))
    assert all(map(fits, guided))
    for text, count in blind.most_common(8):
        assert guided[text] / guided.total() == pytest.approx(count / blind.total(), abs=0.02)


@pytest.mark.parametrize("smoothing", ["none", "kneser-ney", "add-k"])
@pytest.mark.parametrize(
    "options", [{}, {"method": "thermal", "temperature": 0.1}, {"method": "gumbel"}, {"repeat_penalty": 2}]
)
def test_required_words_appear_under_any_sampler(smoothing, options):
    model = tt.NgramModel(tt.parse(PETS), 2, smoothing=smoothing)
    for sentence in tt.generate(model, 20, contains="moths", ends_with="night", seed=1, **options):
        assert "moths" in sentence.tokens and sentence.tokens[-1] == "night"


def test_letters_a_prompt_and_closing_punctuation():
    names = tt.generate_texts(
        tt.NgramModel(tt.read("names"), 2), 30, contains="an", ends_with="ia", novel=True, seed=1
    )
    assert all("an" in name and name.endswith("ia") for name in names)
    model = tt.NgramModel(tt.parse('"Who is there?" We ran home. We ran far.'))
    assert tt.generate_texts(model, ends_with="there") == ['"Who is there?"']
    assert tt.generate_texts(model, prompt="We ran", contains="We", ends_with="far") == ["We ran far."]


def test_a_word_used_once_in_a_novel(data):
    model = tt.NgramModel(tt.read(data / "books/war_and_peace.txt"))
    vocabulary = model.tokenizer.vocabulary
    assert vocabulary.counts[-500] == 1
    assert all(
        vocabulary.words[-500] in s.tokens for s in tt.generate(model, 10, contains=vocabulary.words[-500])
    )


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"novel": True}, "all were copied.*Lower `context`"),
        ({"max_overlap": 1}, "Raise `max_overlap`"),
        ({"min_tokens": 9}, "too short.*Lower `min_tokens`"),
        ({"min_tokens": 300}, "below `max_tokens`"),
        ({"max_chars": 5}, "too long.*Raise `max_chars`"),
        ({"contains": "owls"}, "lacks “owls” \\(only “Owls”\\)"),
        ({"ends_with": "hunt"}, "can end with “hunt”.*`smoothing`"),
        ({"contains": "Owls", "ends_with": "moths"}, "can contain “Owls” and end with"),
        ({"contains": "Bats", "prompt": "Owls"}, "after that prompt"),
    ],
)
def test_the_impossible_is_explained(options, advice):
    with pytest.raises(tt.TextgenError, match=advice):
        tt.generate(tt.NgramModel(tt.parse("Owls hunt mice. Bats chase moths.")), **options)
