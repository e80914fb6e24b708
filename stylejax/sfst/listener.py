"""A transducer that listens: CTC emissions in, a transcript and its translation out."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from stylejax.data.spelling import Alphabet, Emissions
from stylejax.sfst.closing import with_closing_marks
from stylejax.sfst.corpus import Corpus
from stylejax.sfst.lexicon import Lexicon, build_lexicon
from stylejax.sfst.model import Input, Transducer
from stylejax.sfst.readings import UNKNOWN_WORD
from stylejax.sfst.settings import Pruning, SpeechWeights
from stylejax.sfst.speech_search import SpokenPath, best_path
from stylejax.sfst.tokens import END
from stylejax.sfst.unknown import CLASSES, NAME


class Heard(NamedTuple):
    transcripts: list[str]  # a sentence each
    outputs: list[str]
    cost: float
    tokens: int  # of the source, each sentence's end included


@dataclass(frozen=True, eq=False)
class Listener:
    transducer: Transducer
    language_model: Transducer  # the one in the search
    alphabet: Alphabet
    lexicon: Lexicon

    @classmethod
    def of(
        cls,
        transducer: Transducer,
        alphabet: Alphabet,
        pronunciations: Mapping[str, str],
        cascade: bool = False,
    ) -> "Listener":
        """A cascade searches with an n-gram of the source alone, and translates afterwards."""
        model = transducer
        if cascade and transducer.source_ngram:
            model = transducer.source_ngram
        elif transducer.spoken:
            model = replace(transducer.spoken, weights=transducer.weights)
        return cls(transducer, model, alphabet, build_lexicon(model, alphabet, pronunciations))

    def hear(self, emissions: Emissions, weights: SpeechWeights, pruning: Pruning) -> Heard:
        if not self.alphabet.has_letter(emissions).any():
            return Heard([], [], 0.0, 0)
        path = best_path(self.lexicon.table, self.lexicon.tree, emissions, weights, pruning)
        if not path.words:
            return Heard([], [], 0.0, 0)
        model, symbols = self.language_model, np.array(path.symbols)
        tokens = with_closing_marks(self._tokens(path), self.transducer.closing_marks)
        words = model.symbols.word[symbols]
        written = model.tokenizer.spell(tokens).split(END)[:-1]
        transcripts = [model.tokenizer.restore(sentence).strip() for sentence in written]
        source = Corpus.of([tokens[:-1]])
        # The path's own output stands, unless the transducer reads the transcript otherwise: in
        # another order, with another closing mark, or with a word of another unknown class.
        if model is self.transducer and (model.read(tokens) == words).all():
            outputs = model.write(Input(transcripts, source, words), symbols)
        else:
            outputs = [best[0][0] for best in self.transducer.translate(transcripts)]
        return Heard(transcripts, outputs, path.cost, len(tokens))

    def _tokens(self, path: SpokenPath) -> list[str]:
        """The source tokens, with each unknown word as it was heard."""
        model, word_at = self.language_model, np.asarray(self.lexicon.tree.word)
        unknown = (word for word in path.words if word_at[word.node] == UNKNOWN_WORD)
        tokens = [model.words[word] for word in model.symbols.word[path.symbols]]
        for i, token in enumerate(tokens):
            if token in CLASSES:
                node, labels = next(unknown)
                text = self.alphabet.text(labels)
                spelled = text.capitalize() if token == NAME else text
                tokens[i] = self.lexicon.rare_words.get(node, spelled)
        return tokens
