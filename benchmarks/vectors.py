"""Training word vectors against gensim, on the same threads and settings."""

import time

from common import data, header, row
from gensim.models import KeyedVectors, Word2Vec

import tui_textgen as tt
from tui_textgen.engine.threads import available_cores

THREADS = available_cores()
SHARED = {"window": 5, "negative": 5, "min_count": 5, "epochs": 5}


def scores(words: list[str], matrix: object) -> list[str]:
    """gensim's evaluation for both sides: Spearman on WordSim-353 and MEN, accuracy on the analogies."""
    vectors = KeyedVectors(matrix.shape[1])
    vectors.add_vectors(words, matrix)
    pairs = [
        vectors.evaluate_word_pairs(data(f"word-benchmarks/{name}"), delimiter=delimiter)[1][0]
        for name, delimiter in (("wordsim353.tsv", "\t"), ("men3000.txt", None))
    ]
    analogies = vectors.evaluate_word_analogies(
        data("word-benchmarks/questions-words.txt"), restrict_vocab=30_000
    )
    return [f"{score:.3f}" for score in (*pairs, analogies[0])]


if __name__ == "__main__":
    path = data("wiki/words.txt.xz")
    corpus = tt.read(path, tokens="spaces")
    tt.embed(tt.read("pen"), dim=100)  # compile
    began = time.perf_counter()
    ours = tt.embed(corpus, dim=100, subsample=1e-3, threads=THREADS, **SHARED)
    our_time = time.perf_counter() - began

    peer = Word2Vec(vector_size=100, sg=1, sample=1e-3, workers=THREADS, **SHARED)
    peer.build_vocab(corpus_file=str(path))
    began = time.perf_counter()
    peer.train(corpus_file=str(path), total_words=peer.corpus_total_words, epochs=peer.epochs)
    peer_time = time.perf_counter() - began

    header("Skip-gram", "Training", "WordSim-353", "MEN", "Analogies")
    row("textgen-tui", f"{our_time:.1f} s ({peer_time / our_time:.1f}×)", *scores(ours.words, ours.matrix))
    row("gensim", f"{peer_time:.1f} s", *scores(peer.wv.index_to_key, peer.wv.vectors))
