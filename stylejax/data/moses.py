"""The Moses toolkit's normalisation and tokenisation, as the style paper uses them."""

from sacremoses import MosesDetokenizer, MosesPunctNormalizer, MosesTokenizer


class Moses:
    def __init__(self, language: str) -> None:
        self._normalizer = MosesPunctNormalizer(language)
        self._tokenizer, self._detokenizer = MosesTokenizer(language), MosesDetokenizer(language)

    def tokenize(self, line: str) -> str:
        normalized = self._normalizer.normalize(line)
        return self._tokenizer.tokenize(normalized, escape=False, return_str=True)

    def detokenize(self, line: str) -> str:
        return self._detokenizer.detokenize(line.split(), unescape=False)
