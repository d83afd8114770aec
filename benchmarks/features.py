"""The features that `everything.py` times, and how each interface and each peer is asked for them.

In commands, {text} is the corpus, {test} a text to score, and {made} a folder that earlier features wrote to.
"""

from dataclasses import dataclass

from tui_textgen.engine.settings import option_name

Keys = list[tuple[str, str]]  # keys, and the text that shows they have been answered; the last pair is timed

READ = "corpus = tt.read(text)"
MARKOVIFY = "import markovify; model = markovify.Text(open(text, encoding='utf-8').read())"
GENSIM = "from gensim.models import KeyedVectors, Word2Vec"
TURN: Keys = [("\x1b[20~", "T = 1.25")]


@dataclass(frozen=True)
class Feature:
    name: str
    command: list[str]
    library: tuple[str, str]  # what to do first, and what to time
    screen: tuple[list[str], Keys] | None = None
    peer: tuple[str, str, str] | None = None  # its name, what to do first, and what to time


def arguments(options: dict[str, object]) -> list[str]:
    return [option_name(name) + f"={value}" * (value is not True) for name, value in options.items()]


def sentences(name: str, count: int, peer: str = "", **options: object) -> Feature:
    """On the screen, this is the time from a temperature key to the frame."""
    reading = {key: options[key] for key in ("tokens",) if key in options}
    counting = {key: options[key] for key in ("context", "smoothing") if key in options}
    rest = {key: value for key, value in options.items() if key not in reading | counting}
    return Feature(
        f"{name}, {count:,}",
        ["generate", "{text}", "-n", str(count), "--seed=1", *arguments(options)],
        (
            f"model = tt.NgramModel(tt.read(text, **{reading}), **{counting})",
            f"tt.generate_texts(model, {count}, seed=1, **{rest})",
        ),
        (arguments(options), TURN),
        (
            "markovify",
            f"{MARKOVIFY}; model.compile(True)",
            f"[model.make_sentence({peer}) for _ in range({count})]",
        )
        if peer
        else None,
    )


def vectors(algorithm: str, peer: str = "") -> Feature:
    given = f"sentences, {peer}, vector_size=dim, epochs=epochs, min_count=least, workers=2"
    plan = "from tui_textgen.engine.embedding import *; t = vector_trainer(corpus, EmbeddingOptions())"
    same = "dim, epochs, least = t.plan.dim, t.plan.epochs, int(t.lexicon.counts.min())"
    words = "sentences = [[word for word in item if word[-1].isalnum()] for item in corpus.items()]"
    return Feature(
        f"Vectors, {algorithm}",
        ["embed", "{text}", f"--algorithm={algorithm}", "-o", "{made}/vectors.npz"],
        (
            f"{READ}; tt.embed(tt.read('pen'), algorithm={algorithm!r}, epochs=1)",
            f"tt.embed(corpus, algorithm={algorithm!r})",
        ),
        ([f"--algorithm={algorithm}"], [("3", "Next run"), ("t", "trained")]),
        ("gensim", f"{GENSIM}; {READ}; {plan}; {same}; {words}", f"Word2Vec({given})") if peer else None,
    )


KNESER_NEY = {"context": 2, "smoothing": "kneser-ney"}
FEATURES = [
    Feature(
        "Text to a model",
        ["next", "{text}"],
        ("", "tt.NgramModel(tt.read(text))"),
        ([], []),
        ("markovify", "import markovify", MARKOVIFY),
    ),
    sentences("Sentences", 50_000, "test_output=False"),
    sentences("New sentences", 200, novel=True),
    sentences("Thermal, context 6", 2000, method="thermal", context=6),
    sentences("Characters", 20_000, tokens="chars"),
    sentences("Top-p and min-p", 20_000, top_p=0.9, min_p=0.02),
    sentences("Repeat penalty and top-p", 2000, repeat_penalty=1.3, top_p=0.9),
    sentences("Gumbel", 2000, method="gumbel"),
    sentences("Kneser-Ney", 2000, **KNESER_NEY),
    sentences("Kneser-Ney and top-p", 2000, top_p=0.9, **KNESER_NEY),
    sentences("Kneser-Ney and Gumbel", 100, method="gumbel", **KNESER_NEY),
    sentences("Kneser-Ney and a required word", 100, contains="dog", **KNESER_NEY),
    sentences("Kneser-Ney, new and short", 1000, novel=True, max_chars=80, **KNESER_NEY),
    Feature("Sweep", [], ("", ""), ([], [("s", "diversity")])),
    Feature(
        "Saving a model",
        ["build", "{text}", *arguments(KNESER_NEY), "-o", "{made}/model.npz"],
        (
            f"{READ}; model = tt.NgramModel(corpus, **{KNESER_NEY})",
            "tt.save_model(model, made + '/model.npz')",
        ),
        peer=("markovify", MARKOVIFY, "open(made + '/model.json', 'w').write(model.to_json())"),
    ),
    Feature(
        "Opening it",
        ["next", "{made}/model.npz"],
        ("", "tt.load_model(made + '/model.npz')"),
        (["{made}/model.npz"], []),
        ("markovify", "import markovify", "markovify.Text.from_json(open(made + '/model.json').read())"),
    ),
    Feature(
        "Scoring a book",
        ["score", "{made}/model.npz", "--test", "{test}"],
        (
            "model = tt.load_model(made + '/model.npz')",
            "tt.score(model, open(test, encoding='utf-8').read())",
        ),
        (["{made}/model.npz"], [("l", "sentence to score"), ("a", "perplexity")]),
    ),
    vectors("svd"),
    vectors("glove"),
    vectors("cbow", "sg=0"),
    vectors("skipgram", "sg=1"),
    Feature(
        "Opening vectors, and a query",
        ["similar", "{made}/vectors.npz", "dog"],
        ("", "tt.load_vectors(made + '/vectors.npz').similar('dog')"),
        (["--vectors={made}/vectors.npz"], [("e", "done"), ("dog", "█")]),
    ),
]
