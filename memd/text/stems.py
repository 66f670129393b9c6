"""Snowball's English stemmer, from the package that installs on this Python."""

import sys

if sys.version_info < (3, 15):
    import Stemmer

    STEMMER_PACKAGE = "PyStemmer"
    # With its own cache off, the stemmer never releases the interpreter lock, so threads can share it.
    _stemmer = Stemmer.Stemmer("english", 0)
    _stemmer.maxCacheSize = 0

    def stem(word: str) -> str:
        return str(_stemmer.stemWord(word))

else:
    from snowballstemmer.english_stemmer import EnglishStemmer

    STEMMER_PACKAGE = "snowballstemmer"

    def stem(word: str) -> str:
        # This one keeps the word in itself, so threads cannot share it.
        return str(EnglishStemmer().stemWord(word))
